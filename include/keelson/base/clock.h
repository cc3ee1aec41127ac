// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"

namespace keelson {

// The source of timestamps, expiries and backoff. Implementations are thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual absl::Time Now() const = 0;

  // Blocks until Now() >= `time`. Returns ctx.status() if `ctx` ends first.
  virtual absl::Status SleepUntil(const Context& ctx, absl::Time time) const = 0;

  // The time since some fixed moment, for measuring how long things take, which Now() does not
  // tell: the time of day can be set. Unless overridden, the machine's steady clock.
  virtual absl::Duration Elapsed() const;
};

// The machine's own time; within testing::Simulate, the run's.
std::shared_ptr<Clock> SystemClock();

// A clock that moves only when told to.
class ManualClock final : public Clock {
 public:
  explicit ManualClock(absl::Time start = absl::FromUnixSeconds(1'700'000'000)) : now_(start) {}

  absl::Time Now() const override;
  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override;
  absl::Duration Elapsed() const override { return Now() - absl::UnixEpoch(); }

  // Wakes the sleepers that are now due, and does not wait for them to run.
  void Advance(absl::Duration duration);
  // The earliest time that anything sleeps until. InfiniteFuture if nothing does.
  absl::Time NextWake() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any moved_;
  mutable std::multiset<absl::Time> wakes_;
  absl::Time now_;
};

}  // namespace keelson
