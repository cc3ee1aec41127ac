// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/narration.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "keelson/runtime/encoding.h"

namespace keelson::testing::simulation {
namespace {

constexpr std::size_t kLongestLine = 400;

// Goes through a story, and knows at each step what the server has.
class Narrator {
 public:
  explicit Narrator(const EnvOptions& env) : env_(env) {}

  void Tell(const Step& step) {
    Line line{&step, step.routine ? Line::kRoutine : Line::kPlain, step.text};
    switch (step.sort) {
      case Step::kNote:
        break;
      case Step::kFault:
        line.tone = Line::kFault;
        break;
      case Step::kError:
        line.tone = Line::kError;
        break;
      case Step::kCall:
        line.tone = Line::kWrite;
        break;
      case Step::kWork:
        line.text = Cat("reconciles ", step.key);
        begun_[step.work] = lines_.size();
        break;
      case Step::kCacheGet:
        TellGet(step, line);
        break;
      case Step::kCacheList:
        TellList(step, line);
        break;
      case Step::kEvent:
        Append(line.text, " ", step.kind, " ", step.key, " v", step.version);
        break;
      case Step::kRequest:
        Append(line.text, VersionIn(step.reply));
        break;
      case Step::kWrite:
        TellWrite(step, line);
        break;
    }
    line.text = OnOneLine(Abbreviate(line.text, kLongestLine));
    lines_.push_back(std::move(line));
  }

  std::vector<Line> Take() {
    std::erase_if(lines_, [](const Line& line) { return line.step == nullptr; });
    return std::move(lines_);
  }

 private:
  static std::string VersionIn(const std::string& reply) {
    if (reply.empty()) return "";
    const absl::StatusOr<Object> object =
        Decode(reply, DetectFormat(reply), KindOf<meta::v1::PartialObjectMetadata>());
    return object.ok() ? Cat(": v", object->metadata().resource_version()) : "";
  }

  // A reconcile and the read of its own object are one line.
  void TellGet(const Step& step, Line& line) {
    const auto begun = begun_.extract(step.work);
    const bool own = begun && lines_[begun.mapped()].step->key == step.key;
    if (own) lines_[begun.mapped()].step = nullptr;
    const std::string object = Cat(step.kind, " ", step.key);
    line.text = step.version == 0 ? Cat("finds no ", object, " in its cache")
                                  : Cat(own ? "reconciles " : "reads ", object, " v", step.version,
                                        own ? "" : " from its cache");
    const auto stored = newest_.find(object);
    if (stored == newest_.end() || stored->second == step.version) return;
    line.tone = Line::kStale;
    Append(line.text, stored->second == 0 ? " (stale: it has been deleted)"
                                          : Cat(" (stale: the server has v", stored->second, ")"));
  }

  void TellList(const Step& step, Line& line) {
    line.text = Cat("lists ", step.kind, " from its cache: ", step.text, " as of v", step.version);
    const std::vector<Revision>& writes = writes_[step.kind];
    const auto missed = writes.end() - std::ranges::upper_bound(writes, step.version);
    if (missed == 0) return;
    line.tone = Line::kStale;
    Append(line.text, " (stale: ", missed, missed == 1 ? " change" : " changes", " behind)");
  }

  void TellWrite(const Step& step, Line& line) {
    const Written written(step, env_);
    newest_[written.object] = step.after != nullptr ? step.version : 0;
    writes_[step.kind].push_back(step.version);
    line.text = DescribeWrite(step, written);
    const auto is_beat = [](const Difference& change) {
      return change.path.ends_with(".lastHeartbeatTime");
    };
    const bool beat = !written.changes.empty() && std::ranges::all_of(written.changes, is_beat);
    line.tone = step.routine || beat ? Line::kRoutine : Line::kWrite;
    if (step.kind != "Lease" || step.lane == kClusterLane) return;
    const std::string& holder = written.after["spec"]["holderIdentity"].as_string();
    if (holder.empty() || holder == written.before["spec"]["holderIdentity"].as_string()) return;
    line.text = Cat("takes the ", written.object);
    line.tone = Line::kWrite;
  }

  const EnvOptions& env_;
  std::vector<Line> lines_;
  std::map<int, std::size_t> begun_;        // The first lines of reconciles that have read nothing.
  std::map<std::string, Revision> newest_;  // By object; 0 once it is gone.
  std::map<std::string, std::vector<Revision>> writes_;  // By kind.
};

}  // namespace

std::vector<Line> Narrate(const Story& story, const EnvOptions& env) {
  Narrator narrator(env);
  for (const Step& step : story.steps) narrator.Tell(step);
  return narrator.Take();
}

std::string ActorOf(std::string_view lane, std::string_view worker) {
  return OnOneLine(worker.empty() || worker == kSetUpWorker ? Cat(lane) : Cat(lane, "/", worker));
}

std::string DescribeWrite(const Step& step, const Written& written) {
  if (step.after == nullptr) return Cat("deletes ", written.object);
  const std::string object = Cat(written.object, " v", step.version);
  if (step.before == nullptr) return Cat("creates ", object);
  const auto is_deleting = [](const Value& value) {
    return !value["metadata"]["deletionTimestamp"].is_null();
  };
  if (is_deleting(written.after) && !is_deleting(written.before)) {
    return Cat("begins to delete ", object);
  }
  return Cat("updates ", object, written.changes.empty() ? "" : ": ", Summary(written.changes));
}

std::string TimeOf(const Step& step) {
  return absl::StrFormat("%.3fs", absl::ToDoubleSeconds(step.time));
}

std::string OnOneLine(std::string_view text) {
  std::string line;
  for (const char& c : text) {
    absl::ascii_iscntrl(c) ? line += absl::CHexEscape({&c, 1}) : line += c;
  }
  return line;
}

}  // namespace keelson::testing::simulation
