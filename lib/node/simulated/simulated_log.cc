// SPDX-License-Identifier: Apache-2.0
#include "node/simulated/simulated_log.h"

#include <algorithm>

#include "base/strings.h"

namespace keelson::node {
namespace {

// It grows to twice this before it is cut back, so that a write costs little on average.
constexpr std::size_t kSimulatedLogBytes = 1 << 20;

std::size_t CostOf(const SimulatedLog::Line& line) { return sizeof(line) + line.text.size(); }

}  // namespace

void SimulatedLog::Write(absl::Time time, std::string_view lines) {
  do {
    const std::size_t size = std::min(lines.find('\n'), lines.size());
    lines_.push_back({time, Cat(lines.substr(0, std::min(size, kSimulatedLogBytes)), "\n")});
    bytes_ += CostOf(lines_.back());
    if (bytes_ > 2 * kSimulatedLogBytes) Trim();
    lines.remove_prefix(std::min(size + 1, lines.size()));
  } while (!lines.empty());
}

std::vector<SimulatedLog::Line> SimulatedLog::From(std::uint64_t number) const {
  const auto skipped = static_cast<std::ptrdiff_t>(std::clamp(number, dropped_, end()) - dropped_);
  return {lines_.begin() + skipped, lines_.end()};
}

void SimulatedLog::Trim() {
  auto kept = lines_.begin();
  for (; bytes_ - CostOf(*kept) >= kSimulatedLogBytes; ++kept, ++dropped_) bytes_ -= CostOf(*kept);
  lines_.erase(lines_.begin(), kept);
}

}  // namespace keelson::node
