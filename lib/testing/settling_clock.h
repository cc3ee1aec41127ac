// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "keelson/base/clock.h"

namespace keelson::testing {

// A manual clock that lets work queues finish their turns before it moves. A test sees a failure's
// effects before the work has returned, and a step just then would not count towards the retry.
// Thread-safe.
class SettlingClock final : public Clock {
 public:
  absl::Time Now() const override { return time_.Now(); }
  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override;
  absl::Duration Elapsed() const override { return time_.Elapsed(); }
  void BeginWork() const override;
  void EndWork() const override { End(); }

  // Does not wait for a turn that sleeps on this clock, nor for over a second for any other.
  void Advance(absl::Duration duration);

 private:
  // Returns whether this thread was at work.
  bool End() const;

  ManualClock time_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  mutable std::map<std::thread::id, std::uint64_t> turns_;  // Numbered in order of their start.
  mutable std::uint64_t begun_ = 0;
};

}  // namespace keelson::testing
