// SPDX-License-Identifier: Apache-2.0
//
// Lines as text, and which to leave out of a short story.
#include <algorithm>
#include <functional>
#include <set>

#include "base/strings.h"
#include "testing/simulation/narration.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kShortStoryLines = 50;
constexpr std::size_t kEndingLines = 15;
constexpr int kUnmentionedLines = 9;
constexpr std::size_t kTimeWidth = 10;

std::string Padding(std::size_t used, std::size_t width) {
  return std::string(width - std::min(used, width), ' ');
}

// Says how many steps of note were left out, and where if they are many.
std::string TextOfLines(const std::vector<Line>& lines, const std::vector<bool>& kept) {
  std::size_t width = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (!kept[i]) continue;
    width = std::max(width, ActorOf(lines[i].step->lane, lines[i].step->worker).size());
  }
  std::string text;
  int left_out = 0;
  int unmentioned = 0;
  for (std::size_t i = 0; i <= lines.size(); ++i) {
    if (i < lines.size() && !kept[i]) {
      left_out += lines[i].tone != Line::kRoutine ? 1 : 0;
      continue;
    }
    if (left_out > kUnmentionedLines) {
      Append(text, Padding(0, kTimeWidth), "  (", left_out, " more steps)\n");
    }
    unmentioned += left_out > kUnmentionedLines ? 0 : left_out;
    left_out = 0;
    if (i == lines.size()) break;
    const Line& line = lines[i];
    const std::string time = TimeOf(*line.step);
    const std::string actor = ActorOf(line.step->lane, line.step->worker);
    Append(text, Padding(time.size(), kTimeWidth), time, "  ", actor, Padding(actor.size(), width),
           line.tone == Line::kFault ? "  FAULT: " : "  ", line.text, "\n");
  }
  if (unmentioned > 0) {
    Append(text, Padding(0, kTimeWidth), "  (and ", unmentioned, " more here and there)\n");
  }
  return text;
}

}  // namespace

std::string FullText(const std::vector<Line>& lines) {
  return TextOfLines(lines, std::vector<bool>(lines.size(), true));
}

std::string ShortText(const std::vector<Line>& lines) {
  std::set<int> eventful;
  std::set<int> struck;
  std::vector<bool> kept;
  for (const Line& line : lines) {
    if (line.tone > Line::kStale) eventful.insert(line.step->work);
    if (line.tone == Line::kFault && line.step->work != 0) struck.insert(line.step->work);
    kept.push_back(line.tone != Line::kRoutine);
  }
  std::size_t count = std::ranges::count(kept, true);
  std::size_t ending = lines.size();
  for (std::size_t found = 0; ending > 0 && found < kEndingLines;) {
    --ending;
    found += kept[ending] &&
             (lines[ending].step->work == 0 || eventful.contains(lines[ending].step->work));
  }
  // From the earliest on, until it is short.
  const auto drop = [&](std::size_t end, const std::function<bool(const Line&)>& is_dull) {
    for (std::size_t i = 0; i < end && count > kShortStoryLines; ++i) {
      if (!kept[i] || lines[i].tone == Line::kFault || !is_dull(lines[i])) continue;
      kept[i] = false;
      --count;
    }
  };
  drop(lines.size(), [&](const Line& line) {
    return line.step->work != 0 && !eventful.contains(line.step->work);
  });
  drop(ending, [](const Line& line) { return line.step->lane == kClusterLane; });
  drop(lines.size(), [&](const Line& line) {
    return line.tone == Line::kPlain && line.step->work != 0 && !struck.contains(line.step->work) &&
           line.step->work != lines.back().step->work;
  });
  drop(ending, [&](const Line& line) {
    return line.step->lane != kTestLane && !struck.contains(line.step->work);
  });
  drop(ending, [](const Line&) { return true; });
  return TextOfLines(lines, kept);
}

}  // namespace keelson::testing::simulation
