// SPDX-License-Identifier: Apache-2.0
//
// Simulate: goes through the seeds, and makes the most of the first that fails.
#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/testing/simulation.h"
#include "testing/simulation/report.h"
#include "testing/simulation/shrink.h"

namespace keelson::testing {
namespace simulation {
namespace {

// A map of two keys has the same order every other time.
constexpr int kFirstRunsRepeated = 10;
constexpr int kLaterRunsRepeated = 50;  // One in so many.
constexpr int kMostJobs = 1024;

std::string Variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

template <typename Number>
absl::Status ReadNumber(const char* name, Number& number) {
  const std::string text = Variable(name);
  if (text.empty() || absl::SimpleAtoi(text, &number)) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat(name, " is ", Quote(text), ", and must be a number"));
}

absl::Status Complete(SimulationOptions& options) {
  KEELSON_RETURN_IF_ERROR(ReadNumber("KEELSON_SIM_RUNS", options.runs));
  KEELSON_RETURN_IF_ERROR(ReadNumber("KEELSON_SIM_SEED", options.seed));
  KEELSON_RETURN_IF_ERROR(ReadNumber("KEELSON_SIM_JOBS", options.jobs));
  for (const auto& [name, option] : {std::pair("KEELSON_SIM_REPLAY", &options.replay),
                                     std::pair("KEELSON_SIM_TIMELINE", &options.timeline)}) {
    if (std::string text = Variable(name); !text.empty()) *option = std::move(text);
  }
  if (options.runs < 1) return absl::InvalidArgumentError("a simulation needs at least one run");
  if (options.jobs < 0 || options.jobs > kMostJobs) {
    return absl::InvalidArgumentError(Cat("`jobs` must be from 0 to ", kMostJobs));
  }
  const SettleOptions& settle = options.settle;
  if (settle.quiet <= absl::ZeroDuration() || settle.horizon < settle.quiet ||
      settle.horizon > absl::Hours(24 * 365) || settle.max_writes < 1) {
    return absl::InvalidArgumentError(
        "`settle` needs 0 < quiet <= horizon <= a year, and max_writes above 0");
  }
  if (options.patience <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("`patience` must be above 0");
  }
  return absl::OkStatus();
}

class Search {
 public:
  explicit Search(std::shared_ptr<Setting> setting)
      : setting_(std::move(setting)), options_(setting_->options) {}

  absl::Status Replay(Recipe recipe) {
    Outcome outcome = Make(recipe);
    if (outcome.blocked_at_read && !std::exchange(recipe.coarse, true)) outcome = Make(recipe);
    KEELSON_RETURN_IF_ERROR(Show(outcome));
    return Report(outcome, options_);
  }

  absl::Status Explore() {
    TrySeeds();
    // A lock may well be held across a cache's read, which never blocks in production.
    if (failed_ && failed_->blocked_at_read) {
      options_.env.logger.Log(
          LogLevel::kInfo,
          "a lock is held at a cache's read, so threads will keep their turn there");
      coarse_ = true;
      TrySeeds();
    }
    KEELSON_RETURN_IF_ERROR(error_);
    if (!failed_) return absl::OkStatus();
    if (failed_->failure->unfit) return Report(*failed_, options_);
    Outcome shortest = Shrunk(*std::move(failed_), std::bind_front(&Search::Make, this));
    Repeat(shortest, shortest.recipe);
    return Report(shortest, options_);
  }

 private:
  Outcome Make(const Recipe& recipe) const { return Run::Make(setting_, recipe); }

  void Repeat(Outcome& outcome, const Recipe& recipe) const {
    Outcome again = Make(recipe);
    if (again.failure && again.failure->unfit) {
      outcome = std::move(again);
    } else if (std::optional<Failure> differ = Divergence(outcome, again, options_.env)) {
      outcome.failure = std::move(differ);
    }
  }

  absl::Status Show(const Outcome& outcome) {
    if (!options_.on_run) return absl::OkStatus();
    const RunTrace trace = TraceOf(outcome, options_.env);
    const std::lock_guard lock(showing_);
    return Guarded([&] { options_.on_run(trace); });
  }

  void TrySeeds() {
    failed_.reset();
    next_ = 0;
    // The first run alone makes the process's one-time set-up, on which others would block.
    end_ = 1;
    Work();
    if (failed_ || !error_.ok()) return;
    end_ = options_.runs;
    const int jobs = options_.jobs > 0 ? options_.jobs : AllowedCores();
    std::vector<std::jthread> others;
    for (int job = 1; job < jobs; ++job) others.emplace_back(&Search::Work, this);
    Work();
  }

  void Work() {
    std::unique_lock lock(mutex_);
    while (next_ < end_) {
      const int index = next_++;
      lock.unlock();
      const Recipe recipe{.seed = options_.seed + index, .coarse = coarse_};
      Outcome outcome = Make(recipe);
      const bool sampled = index < kFirstRunsRepeated || index % kLaterRunsRepeated == 0;
      if (outcome.failure ? !outcome.failure->unfit : sampled) Repeat(outcome, recipe);
      const absl::Status shown = outcome.blocked_at_read ? absl::OkStatus() : Show(outcome);
      lock.lock();
      error_.Update(shown);
      if (index >= end_ || (!outcome.failure && shown.ok())) continue;
      end_ = index;
      if (outcome.failure) failed_ = std::move(outcome);
    }
  }

  const std::shared_ptr<Setting> setting_;
  const SimulationOptions& options_;
  bool coarse_ = false;
  std::mutex showing_;
  std::mutex mutex_;  // Guards the rest.
  int next_ = 0;
  int end_ = 0;
  std::optional<Outcome> failed_;  // The lowest.
  absl::Status error_;
};

}  // namespace
}  // namespace simulation

absl::Status Simulate(SimulationOptions options, Scenario scenario) {
  using simulation::Setting;
  if (simulated_system != nullptr) {
    return absl::FailedPreconditionError("one simulation cannot run inside another");
  }
  if (!scenario) return absl::InvalidArgumentError("a simulation needs a scenario");
  KEELSON_RETURN_IF_ERROR(simulation::Complete(options));
  const std::string replay = options.replay;
  simulation::Search search(std::make_shared<Setting>(std::move(options), std::move(scenario)));
  if (replay.empty()) return search.Explore();
  KEELSON_ASSIGN_OR_RETURN(simulation::Recipe recipe, simulation::Recipe::Parse(replay));
  return search.Replay(std::move(recipe));
}

}  // namespace keelson::testing
