// SPDX-License-Identifier: Apache-2.0
#include "base/activity.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

namespace keelson {
namespace {

thread_local const Activity::Scope* innermost_scope = nullptr;
thread_local Activity::Sleep own_sleeps = Activity::Sleep::kRest;

std::shared_ptr<Activity> ActivityOf(const Clock& clock) {
  const auto* watched = dynamic_cast<const WatchedClock*>(&clock);
  return watched != nullptr ? watched->activity() : nullptr;
}

}  // namespace

const std::shared_ptr<Activity>& Activity::Current() {
  static const std::shared_ptr<Activity> kNone;
  return innermost_scope != nullptr ? innermost_scope->activity_ : kNone;
}

Activity::Scope::Scope(std::shared_ptr<Activity> activity)
    : Scope(activity != Current() ? std::move(activity) : nullptr, Later()) {
  Enter();
}

Activity::Scope::Scope(const Clock& clock) : Scope(ActivityOf(clock)) {}

Activity::Scope::Scope(std::shared_ptr<Activity> activity, Later /*later*/)
    : activity_(std::move(activity)) {
  if (activity_ == nullptr) return;
  const std::lock_guard lock(activity_->mutex_);
  member_ = activity_->members_.emplace(activity_->members_.end());
  ++activity_->stirs_;
}

void Activity::Scope::Enter() {
  if (activity_ != nullptr) outer_ = std::exchange(innermost_scope, this);
}

Activity::Scope::~Scope() {
  if (activity_ == nullptr) return;
  if (innermost_scope == this) innermost_scope = outer_;
  const std::lock_guard lock(activity_->mutex_);
  activity_->members_.erase(member_);
  activity_->changed_.notify_all();
}

Activity::SleepsAre::SleepsAre(Sleep sort)
    : outer_(std::exchange(own_sleeps, std::max(own_sleeps, sort))) {}

Activity::SleepsAre::~SleepsAre() { own_sleeps = outer_; }

Activity::Sleep Activity::OwnSleeps() { return own_sleeps; }

Activity::Idle::Idle(std::condition_variable_any& condition, bool sleeping)
    : activity_(*innermost_scope->activity_), member_(*innermost_scope->member_) {
  const std::lock_guard lock(activity_.mutex_);
  member_ = {.awaited = &condition, .sleep = sleeping ? own_sleeps : Sleep::kRest};
  activity_.changed_.notify_all();
}

Activity::Idle::~Idle() {
  const std::lock_guard lock(activity_.mutex_);
  member_.awaited = nullptr;
  ++activity_.stirs_;
  activity_.changed_.notify_all();
}

void Activity::Idle::Answer(std::uint64_t question) const {
  const std::lock_guard lock(activity_.mutex_);
  if (std::exchange(member_.answered, question) == question) return;
  if (question == activity_.question_ && --activity_.unanswered_ <= 0)
    activity_.changed_.notify_all();
}

bool Activity::AwaitRest(const Context& ctx) { return Await(ctx, /*lull=*/false); }

void Activity::AwaitLull(const Context& ctx) { Await(ctx, /*lull=*/true); }

// A member that was notified and has not run yet looks idle. So each is woken, and asked to look at
// what it awaits. If all find nothing, and none was busy meanwhile, that held for all at once.
bool Activity::Await(const Context& ctx, bool lull) {
  const Member* const caller = Current().get() == this ? &*innermost_scope->member_ : nullptr;
  const auto counts = [&](const Member& member) {
    return &member != caller && !(lull && member.blocked);
  };
  const auto rests = [most = lull ? Sleep::kRetry : Sleep::kRest](const Member& member) {
    return member.awaited != nullptr && member.sleep <= most;
  };
  std::unique_lock lock(mutex_);
  std::uint64_t asked = 0;
  std::uint64_t stirs_when_asked = 0;
  while (!ctx.done()) {
    bool idle = true;
    for (const Member& member : members_) {
      idle &= !counts(member) || rests(member);
    }
    if (idle) {
      if (asked == 0 || stirs_ != stirs_when_asked) asked = ++question_;
      stirs_when_asked = stirs_;
      std::vector<std::condition_variable_any*> woken;
      unanswered_ = 0;
      for (const Member& member : members_) {
        if (!counts(member) || member.answered >= asked) continue;
        ++unanswered_;
        if (std::ranges::count(woken, member.awaited) > 0) continue;
        woken.emplace_back(member.awaited)->notify_all();
      }
      if (woken.empty()) return true;
    }
    // That notification is lost on a member that is just about to block, so it is repeated.
    changed_.wait_for(lock, std::chrono::milliseconds(1));
  }
  for (Member& member : members_) member.blocked |= lull && !rests(member);
  return false;
}

}  // namespace keelson
