// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "keelson/http/message.h"
#include "keelson/testing/simulation.h"
#include "testing/simulation/faults.h"
#include "testing/simulation/scheduler.h"
#include "testing/simulation/story.h"

namespace keelson::testing::simulation {

struct Failure {
  // The same in two runs that fail in the same way.
  std::string name;
  std::string text;
  // It is no bug that was found: the code cannot be simulated.
  bool unfit = false;
};

// What has gone on since the last fault or act of the test.
struct Unrest {
  std::size_t first_step = 0;
  absl::Time changed;  // The last write that counts, if that was later.
  int writes = 0;
  int reconciles = 0;
  absl::flat_hash_map<std::string, int> repeats;  // Of both, by key.
  bool churns = false;
};

// Keeps other threads than a run's own out of it. It may outlive the run, in a Client.
class Door {
 public:
  explicit Door(const Scheduler& scheduler) : scheduler_(&scheduler) {}

  // The answer for a stranger; nothing for a thread of the run.
  std::optional<http::Response> Refusal(const http::Request& request);
  bool Admits();
  bool saw_stranger() const { return saw_stranger_; }
  void Close() { scheduler_ = nullptr; }

 private:
  std::atomic<const SimulatedSystem*> scheduler_;
  std::atomic<bool> saw_stranger_ = false;
};

// What all parts of a run share. The baton guards it.
class Stage {
 public:
  Stage(const SimulationOptions& given, const Recipe& recipe, Scheduler::Options scheduling)
      : options(given), scheduler(std::move(scheduling)), faults(recipe, given.faults) {}

  absl::Time Now() const { return scheduler.WallTime(); }
  static std::string LaneOf(const Role& role);

  // Adds a step of this thread's, or of the given lane, to the story.
  void Tell(Step step);
  void Disturb();
  // Counts a write or a reconcile.
  void Stir(int Unrest::* count, const std::string& key);
  // Waits for a fault's effect to end. Work takes no time, so a loop that only that end would break
  // would go on for ever: this returns early then. False if `ctx` has ended.
  bool Endure(const Context& ctx, absl::Duration duration);
  // Stops the programs. Only the first failure counts, and ends the story.
  void Fail(Failure cause);
  const std::optional<Failure>& failure() const { return failure_; }
  // What the scenario's calls return.
  absl::Status status() const;

  // For the programs. It ends at a failure, or at Close.
  Context performance() const { return Context(closed_.get_token()); }
  // For the scenario's waits. It ends once the programs have ended too, so that none is at work
  // when the scenario returns, and its variables go.
  Context until_halt() const { return Context(halted_.get_token()); }
  void Close();
  void CountProgram(int change);

  const SimulationOptions& options;
  Scheduler scheduler;
  FaultPlan faults;
  Story story;
  Unrest unrest;
  const std::shared_ptr<Door> door = std::make_shared<Door>(scheduler);
  // The versions of each kind's writes.
  std::map<std::string, std::vector<Revision>, std::less<>> history;
  // When programs have something to do, and when they said so.
  std::map<absl::Time, absl::Time> agenda;
  // Until then, the caches behind a program's webhooks may be empty.
  absl::Time warm_at = absl::InfinitePast();

 private:
  std::optional<Failure> failure_;
  std::stop_source closed_;
  std::stop_source halted_;
  int programs_ = 0;
};

}  // namespace keelson::testing::simulation
