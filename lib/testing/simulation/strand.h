// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "base/activity.h"
#include "keelson/base/context.h"
#include "testing/simulation/dice.h"
#include "testing/simulation/system_thread.h"

namespace keelson::testing::simulation {

class Life;

// For whom a thread works. One that it starts gets the first three, unless it is backstage.
struct Role {
  Life* life = nullptr;
  const bool* paused = nullptr;
  std::string worker;  // The controller or the task.

  bool is_scenario = false;
  // It is in the server, a check or a predicate. There it meets no fault, is not paused, and gives
  // up its turn only to wait.
  int backstage = 0;
  int work = 0;             // Numbers the reconcile that it is in.
  bool at_read = false;     // It gave up its turn at a cache.
  std::int64_t view = 0;    // The version at which its next list is answered.
  std::string target;       // Of the request that it is in, if a fault may hit that.
  std::string target_name;  // Of that request's object.
  bool stored = false;      // That request has written.
};

// One thread of a run.
struct Strand {
  enum Phase : std::uint64_t { kRunning, kChoosing, kParked, kAway };
  static constexpr std::uint64_t kBeat = 4;
  static Phase PhaseOf(std::uint64_t beats) { return static_cast<Phase>(beats % kBeat); }

  // With neither a Context nor a predicate, it can run at once.
  struct Awaited {
    const Context* ctx = nullptr;
    const std::function<bool()>* ready = nullptr;
    std::mutex* mutex = nullptr;
    Activity::Sleep sort = Activity::Sleep::kRest;

    Context::TimePoint deadline() const {
      return ctx != nullptr ? ctx->deadline() : Context::TimePoint::max();
    }
  };

  Strand(Dice dice, Role part)
      : family(dice), order(dice.For("order")), random(dice.For("random")), role(std::move(part)) {}

  Dice family;  // For the threads that it starts.
  Dice order;
  Dice random;
  Role role;
  std::uint64_t priority = order.Next();
  Awaited awaited;
  std::uint64_t parked_at = 0;  // In steps.
  int streak = 0;               // How much it has done since it last waited.

  // The Phase, and above it a count that goes up whenever the thread shows itself. Only the
  // watchdog's change to kAway comes from another thread.
  std::atomic<std::uint64_t> pulse = kParked;
  std::atomic<pid_t> id = 0;
  Baton baton;
  std::optional<SystemThread> thread;
};

}  // namespace keelson::testing::simulation
