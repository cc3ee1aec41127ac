// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/clock.h"

#include <chrono>

namespace keelson {
namespace {

class RealClock final : public Clock {
 public:
  absl::Time Now() const override { return absl::FromChrono(std::chrono::system_clock::now()); }

  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override {
    absl::Status status;
    // The wall clock can be set back during a sleep.
    while (status.ok() && Now() < time) status = ctx.Sleep(time - Now());
    return status;
  }
};

}  // namespace

absl::Duration Clock::Elapsed() const {
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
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
