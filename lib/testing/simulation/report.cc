// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/report.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/strings.h"
#include "testing/simulation/narration.h"
#include "testing/simulation/timeline.h"

namespace keelson::testing::simulation {
namespace {

std::string VerdictOf(const Outcome& outcome) {
  const std::size_t faults = outcome.recipe.faults.size();
  const std::string count = faults == 0   ? "no fault"
                            : faults == 1 ? "1 fault"
                                          : Cat(faults, " faults");
  return Cat("seed ", outcome.recipe.seed, ", with ", count, ": ",
             outcome.failure ? outcome.failure->text : "passed");
}

// That step alone, so that it is told whatever its neighbours are.
std::string StepOf(const Story& story, std::size_t index, const EnvOptions& env) {
  if (index == story.steps.size()) return "the run ends";
  const Story one{{story.steps[index]}};
  const Step& step = one.steps.front();
  return Cat("at ", TimeOf(step), ", ", ActorOf(step.lane, step.worker), " ",
             Narrate(one, env).front().text);
}

std::string FirstDifference(const Outcome& first, const Outcome& second, const EnvOptions& env) {
  const auto [one, other] = std::ranges::mismatch(first.story.steps, second.story.steps, {},
                                                  &Step::Digest, &Step::Digest);
  const std::size_t index = one - first.story.steps.begin();
  const std::string once = StepOf(first.story, index, env);
  const std::string again = StepOf(second.story, index, env);
  if (once != again) return Cat("Once, ", once, ". The other time, ", again);
  if (one == first.story.steps.end()) return "They ended with different verdicts";
  const std::string changes = Summary(Diff(Shown(one->after, env), Shown(other->after, env)));
  return Cat("Both times, ", once, ", but with other bytes", changes.empty() ? "" : ": ",
             OnOneLine(changes));
}

}  // namespace

absl::Status Report(const Outcome& outcome, const SimulationOptions& options) {
  const std::vector<Line> lines = Narrate(outcome.story, options.env);
  const std::string verdict = VerdictOf(outcome);
  const std::string replay = Cat("KEELSON_SIM_REPLAY=", outcome.recipe.ToString());
  std::string unwritten;
  if (!options.timeline.empty()) {
    std::ofstream file(options.timeline);
    file << TimelinePage(verdict, replay, lines, options.env) << std::flush;
    if (!file) {
      unwritten = Cat("cannot write the timeline to ", Quote(options.timeline), ": ",
                      std::generic_category().message(errno));
    }
  }
  if (!outcome.failure) {
    return unwritten.empty() ? absl::OkStatus() : absl::InvalidArgumentError(unwritten);
  }
  return {
      outcome.failure->unfit ? absl::StatusCode::kFailedPrecondition : absl::StatusCode::kAborted,
      Cat(verdict, "\n", ShortText(lines), "To replay it, set ", replay,
          unwritten.empty() ? "" : "\n", unwritten)};
}

std::optional<Failure> Divergence(const Outcome& first, const Outcome& second,
                                  const EnvOptions& env) {
  const auto name_of = [](const Outcome& run) { return run.failure ? run.failure->name : ""; };
  if (first.story.digest == second.story.digest && name_of(first) == name_of(second)) {
    return std::nullopt;
  }
  const std::optional<Failure>& failure = first.failure ? first.failure : second.failure;
  return Failure{
      "nondeterministic",
      Cat("the code is not deterministic: two runs of this seed differ. ",
          FirstDifference(first, second, env),
          ".\nThe usual causes are iterating over a protobuf map or a hash table, the real time, "
          "random numbers, threads of its own, and state that outlives a run.",
          failure ? Cat("\nPerhaps only for that reason, ", failure->text) : ""),
      /*unfit=*/true};
}

RunTrace TraceOf(const Outcome& outcome, const EnvOptions& env) {
  return {outcome.recipe.seed, static_cast<int>(outcome.recipe.faults.size()), outcome.story.digest,
          FullText(Narrate(outcome.story, env))};
}

}  // namespace keelson::testing::simulation
