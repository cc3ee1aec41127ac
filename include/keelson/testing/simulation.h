// SPDX-License-Identifier: Apache-2.0
//
// Runs an unchanged controller through many orders of events and many faults, on virtual time, and
// replays a failure exactly. docs/simulation.md is the guide.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/testing/env.h"

namespace keelson::testing {

namespace simulation {
class Run;
}

// What may happen to the programs of Simulation::Start, and to nothing else. Each run draws a few
// of those that are on.
struct Faults {
  // Before or after any request, or at rest. The program is set up anew up to 20 seconds later.
  bool crashes = true;
  // A request is answered with 500, 503 or 504, and has no effect.
  bool errors = true;
  // Another writer touches the object just ahead of an update, a patch or a deletion.
  bool conflicts = true;
  // A write has its effect, and the connection breaks before the answer.
  bool lost_replies = true;
  // One watch, and so one cache, falls up to 20 seconds behind.
  bool lagging_caches = true;
  // A watch stalls and then expires, so that its informer never sees the states in between.
  bool expired_watches = true;
  // After a restart, a cache starts from the past, and then goes through each change since.
  bool older_views = true;
  // A program that has written a Lease stands still for longer than that lasts, while a new copy
  // of it starts. Then it goes on for five seconds.
  bool paused_leaders = true;

  static Faults None() { return {false, false, false, false, false, false, false, false}; }
};

// When Simulation::Settle is satisfied, and when it gives up. The times are virtual.
struct SettleOptions {
  // How long nothing must be written, Leases and Events aside.
  absl::Duration quiet = absl::Seconds(35);
  // A program's requeues, resyncs and sleeps are waited for if they are due within this, and were
  // asked for within three times `quiet` of the last write. This long after the last fault, a
  // deletion must have ended, and after four times this it gives up.
  absl::Duration horizon = absl::Minutes(15);
  // A run fails after so many writes, or ten times as many reconciles, with no fault and no act of
  // the test among them.
  int max_writes = 3000;
  // Turn it off for a scenario that holds an object back with a finalizer of its own.
  bool deletions_must_end = true;
};

struct RunTrace {
  std::uint64_t seed = 0;
  int faults = 0;
  // Of every step, and of the bytes of all that was written, Secrets aside.
  std::uint64_t digest = 0;
  std::string text;  // Every step, a line for each.
};

// These variables of the environment go before the options of the same names: KEELSON_SIM_RUNS,
// KEELSON_SIM_SEED, KEELSON_SIM_JOBS, KEELSON_SIM_REPLAY and KEELSON_SIM_TIMELINE.
struct SimulationOptions {
  // Each run gets a new Env of these. `manual_clock` and `timeout` are not used.
  EnvOptions env;
  int runs = 300;
  std::uint64_t seed = 1;  // Of the first run; the others count up.
  Faults faults;
  SettleOptions settle;
  // How many runs go on at once; 0 is one for each core. It changes no result, but the scenario is
  // then called on several threads, and its runs must share nothing.
  int jobs = 1;
  // Makes just one run, as for a debugger: a seed, or the word that a failure's message gives.
  std::string replay;
  // A file to write the failed or replayed run to, as one HTML page that needs nothing else.
  std::string timeline;
  // Real time: how long a thread may be blocked on something of its own. It may compute for five
  // times as long without a break.
  absl::Duration patience = absl::Seconds(2);
  // Gets each seed's run, one at a time, but with several jobs in any order and on any thread.
  std::function<void(const RunTrace&)> on_run;
};

// One run: a cluster, the programs in it, and what must hold. Only one of its threads runs at a
// time. The others get their turn before the request that follows a write of the scenario, and
// while it waits. So they do not come between its read and its write, or among its reads, unless it
// makes a thousand requests in a row.
//
// For the scenario's own thread, except for Call. It outlives the programs, but the scenario's
// variables do not: let a program share its state through a std::shared_ptr.
class Simulation {
 public:
  Simulation(const Simulation&) = delete;

  // Its clock is virtual, and its clients meet no fault. Advance and RunFor let that much time
  // pass, faults and all; Settle is the one below; an Await lasts 20 minutes; context() has no
  // deadline. Listen throws.
  Env& env() const;

  // Starts a program as Env::Start does, and again on a new Manager whenever it has crashed or has
  // stopped with an error. No fault hits `set_up` itself. Its webhooks are always served, as if by
  // another replica.
  void Start(std::string name, Program::SetUp set_up, ProgramOptions options = {});

  // Fails the run unless `check` holds after every write from now on, by anyone, and after each
  // Call and Settle. It runs on the writer's thread, and should only read.
  void Always(std::string name, std::function<absl::Status()> check);
  template <std::predicate Check>
  void Always(std::string name, Check holds) {
    Always(std::move(name), [kept = std::move(holds)]() mutable {
      return kept() ? absl::OkStatus() : absl::InternalError("it does not hold");
    });
  }

  // Lets faults happen for a while, then stops them, and runs until nothing is left to do: see
  // SettleOptions. They resume with the scenario's next write or wait.
  //
  // Aborted: the run has failed, and its programs have been stopped. Apart from the checks, that
  // happens if work never ends, two writers fight over a field, a deletion never ends, or a program
  // keeps stopping. Simulate reports that, whatever the scenario returns.
  absl::Status Settle();

  // For a fake of something outside the cluster, such as a cloud: does `effect` as a request of the
  // calling program. So it shows in the story, may fail before or after its effect, and has none
  // once the program has crashed. For any other caller it just calls `effect`.
  absl::Status Call(std::string_view what, const std::function<absl::Status()>& effect);

  std::uint64_t seed() const;
  // From 0 up to, and not including, `count`, by the seed: to vary the scenario itself.
  int Choose(int count);

 private:
  friend class simulation::Run;
  explicit Simulation(simulation::Run& run) : run_(run) {}

  simulation::Run& run_;
};

using Scenario = std::function<absl::Status(Simulation&)>;

// Calls `scenario` once for each seed, on a thread of its own, and blocks until all have passed or
// one has failed. It is called more often than that: some runs are repeated, to see that they are
// deterministic, and a failed one is shrunk to the fewest faults.
//
// Threads and waits must be keelson's: a Manager's task or a Thread, Context::Wait and Sleep, and a
// SlowMutex for a lock that is held across a request. Time must come from the client's clock.
//
// Aborted: the lowest seed that fails, why, the steps in order, and how to replay it. The text is
//   the same each time.
// FailedPrecondition: the code cannot be simulated. It blocks on something of its own, uses a
//   thread of its own, or is not deterministic; or the Env cannot start. If a thread never comes
//   back, that run's threads and memory are left as they are.
// InvalidArgument: an option is wrong.
absl::Status Simulate(SimulationOptions options, Scenario scenario);

}  // namespace keelson::testing
