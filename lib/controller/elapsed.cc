// SPDX-License-Identifier: Apache-2.0
#include "controller/elapsed.h"

#include <algorithm>
#include <utility>

namespace keelson::controller {

Stopwatch::Stopwatch(std::shared_ptr<Clock> clock) {
  if (dynamic_cast<ManualClock*>(clock.get()) != nullptr ||
      dynamic_cast<SettlingClock*>(clock.get()) != nullptr) {
    manual_ = std::move(clock);
  }
  Restart();
}

absl::Duration Stopwatch::Read() const {
  if (manual_ != nullptr) return manual_->Now() - absl::UnixEpoch();
  return absl::FromChrono(std::chrono::steady_clock::now().time_since_epoch());
}

SettlingClock::Turn::Turn(Clock& clock) : clock_(dynamic_cast<SettlingClock*>(&clock)) {
  if (clock_ != nullptr) clock_->Begin();
}

SettlingClock::Turn::~Turn() {
  if (clock_ != nullptr) clock_->End();
}

absl::Status SettlingClock::SleepUntil(const Context& ctx, absl::Time time) const {
  const bool at_work = End();
  absl::Status slept = time_.SleepUntil(ctx, time);
  if (at_work) Begin();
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

void SettlingClock::Begin() const {
  const std::lock_guard lock(mutex_);
  turns_[std::this_thread::get_id()] = ++begun_;
}

bool SettlingClock::End() const {
  const std::lock_guard lock(mutex_);
  if (turns_.erase(std::this_thread::get_id()) == 0) return false;
  ended_.notify_all();
  return true;
}

}  // namespace keelson::controller
