// SPDX-License-Identifier: Apache-2.0
#include "testing/settling_clock.h"

#include <algorithm>
#include <chrono>

namespace keelson::testing {

absl::Status SettlingClock::SleepUntil(const Context& ctx, absl::Time time) const {
  const bool at_work = End();
  absl::Status slept = time_.SleepUntil(ctx, time);
  if (at_work) BeginWork();
  return slept;
}

void SettlingClock::Advance(absl::Duration duration) {
  std::unique_lock lock(mutex_);
  const auto is_awaited = [last = begun_](const auto& turn) {
    return turn.second <= last && turn.first != std::this_thread::get_id();
  };
  ended_.wait_for(lock, std::chrono::seconds(1),
                  [&] { return std::ranges::none_of(turns_, is_awaited); });
  std::erase_if(turns_, is_awaited);  // They are blocked, and the next step need not wait again.
  lock.unlock();
  time_.Advance(duration);
}

void SettlingClock::BeginWork() const {
  const std::lock_guard lock(mutex_);
  turns_[std::this_thread::get_id()] = ++begun_;
}

bool SettlingClock::End() const {
  const std::lock_guard lock(mutex_);
  if (turns_.erase(std::this_thread::get_id()) == 0) return false;
  ended_.notify_all();
  return true;
}

}  // namespace keelson::testing
