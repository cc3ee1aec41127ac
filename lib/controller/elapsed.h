// SPDX-License-Identifier: Apache-2.0
//
// How long things take, which the time of day does not tell: that can be set.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "keelson/base/clock.h"

namespace keelson::controller {

// Reads the machine's steady clock, unless `clock` is a manual one, whose steps are time passing.
class Stopwatch {
 public:
  explicit Stopwatch(std::shared_ptr<Clock> clock);

  void Restart() { start_ = Read(); }
  absl::Duration Elapsed() const { return Read() - start_; }

 private:
  absl::Duration Read() const;

  std::shared_ptr<Clock> manual_;  // Or null.
  absl::Duration start_;
};

// A manual clock that lets work queues finish their turns before it moves. A test sees a failure's
// effects before the work has returned, and a step just then would not count towards the retry.
// Thread-safe.
class SettlingClock final : public Clock {
 public:
  // Marks this thread as at work while it lives, if `clock` is a SettlingClock.
  class Turn {
   public:
    explicit Turn(Clock& clock);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    SettlingClock* const clock_;
  };

  absl::Time Now() const override { return time_.Now(); }
  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override;

  // Does not wait for a turn that sleeps on this clock, nor for over a second for any other.
  void Advance(absl::Duration duration);

 private:
  void Begin() const;
  // Returns whether this thread was at work.
  bool End() const;

  ManualClock time_;
  mutable std::mutex mutex_;
  mutable std::condition_variable ended_;
  mutable std::map<std::thread::id, std::uint64_t> turns_;  // Numbered in order of their start.
  mutable std::uint64_t begun_ = 0;
};

}  // namespace keelson::controller
