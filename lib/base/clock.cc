// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/clock.h"

#include <algorithm>
#include <chrono>

#include "base/simulated.h"

namespace keelson {
namespace {

class RealClock final : public Clock {
 public:
  absl::Time Now() const override { return WallTime(); }

  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override {
    absl::Status status;
    // The wall clock can be set back during a sleep. A deadline has only whole nanoseconds.
    while (status.ok() && Now() < time) {
      status = ctx.Sleep(std::max(time - Now(), absl::Nanoseconds(1)));
    }
    return status;
  }
};

}  // namespace

absl::Time WallTime() {
  return simulated_system != nullptr ? simulated_system->WallTime()
                                     : absl::FromChrono(std::chrono::system_clock::now());
}

absl::Duration Clock::Elapsed() const {
  return absl::FromChrono(Context::Now().time_since_epoch());
}

std::shared_ptr<Clock> SystemClock() { return std::make_shared<RealClock>(); }

absl::Time ManualClock::Now() const {
  const std::lock_guard lock(mutex_);
  return now_;
}

absl::Status ManualClock::SleepUntil(const Context& ctx, absl::Time time) const {
  std::unique_lock lock(mutex_);
  const auto wake = wakes_.insert(time);
  absl::Status slept = ctx.Wait(lock, moved_, [&] { return now_ >= time; });
  wakes_.erase(wake);
  return slept;
}

absl::Time ManualClock::NextWake() const {
  const std::lock_guard lock(mutex_);
  return wakes_.empty() ? absl::InfiniteFuture() : *wakes_.begin();
}

void ManualClock::Advance(absl::Duration duration) {
  const std::lock_guard lock(mutex_);
  now_ += duration;
  moved_.notify_all();
}

}  // namespace keelson
