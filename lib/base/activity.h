// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>

#include "keelson/base/clock.h"
#include "keelson/base/context.h"

namespace keelson {

// The threads that work for one test, and whether any of them has something to do. A thread belongs
// to it within a Scope, and so does each Thread that it starts there. It is idle only inside
// Context::Wait. Outside of tests there is none, and a wait pays one test of a pointer.
//
// Thread-safe.
class Activity {
  struct Member;

 public:
  // Makes this thread a member until it goes. Does nothing for null, or if the thread is one.
  class Scope {
   public:
    explicit Scope(std::shared_ptr<Activity> activity);
    // Of a WatchedClock; any other clock has none.
    explicit Scope(const Clock& clock);
    // For a thread that is yet to start. It counts as busy from now, and must call Enter.
    struct Later {};
    Scope(std::shared_ptr<Activity> activity, Later later);
    Scope(const Scope&) = delete;
    ~Scope();

    void Enter();

   private:
    friend class Activity;

    std::shared_ptr<Activity> activity_;
    std::list<Member>::iterator member_;
    const Scope* outer_ = nullptr;
  };

  // What a Context::Sleep is: a rest, a pause before another try, or a part of some work.
  enum class Sleep { kRest, kRetry, kWork };

  // While it lives, this thread's sleeps are at least that.
  class SleepsAre {
   public:
    explicit SleepsAre(Sleep sort);
    SleepsAre(const SleepsAre&) = delete;
    ~SleepsAre();

   private:
    const Sleep outer_;
  };

  static Sleep OwnSleeps();

  // Context::Wait's notice that this thread, a member, waits on `condition`.
  class Idle {
   public:
    Idle(std::condition_variable_any& condition, bool sleeping);
    Idle(const Idle&) = delete;
    ~Idle();

    // Call Question before each look at what is awaited, and Answer if there was nothing.
    std::uint64_t Question() const { return activity_.question_; }
    void Answer(std::uint64_t question) const;

   private:
    Activity& activity_;
    Member& member_;
  };

  // Of this thread's innermost Scope, or null.
  static const std::shared_ptr<Activity>& Current();

  // Blocks until, at one moment, all members but the caller were idle with nothing to wake for, and
  // every sleep was a rest. False if `ctx` ends first.
  bool AwaitRest(const Context& ctx);
  // Likewise, but a pause before another try counts as rest. A member that is busy when `ctx` ends
  // is taken to be blocked on something of its own, and later calls pass over it until it has been
  // idle.
  void AwaitLull(const Context& ctx);

 private:
  struct Member {
    std::condition_variable_any* awaited = nullptr;  // Null while it is busy.
    Sleep sleep = Sleep::kRest;
    bool blocked = false;
    std::uint64_t answered = 0;
  };

  bool Await(const Context& ctx, bool lull);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Member> members_;
  std::uint64_t stirs_ = 0;  // How often a member has become busy.
  std::atomic<std::uint64_t> question_ = 0;
  int unanswered_ = 0;  // Only a hint of when to look again.
};

// A test's clock. Whatever is run on it, such as a Manager, joins its Activity.
class WatchedClock final : public Clock {
 public:
  explicit WatchedClock(std::shared_ptr<Clock> time) : time_(std::move(time)) {}

  absl::Time Now() const override { return time_->Now(); }
  absl::Status SleepUntil(const Context& ctx, absl::Time time) const override {
    return time_->SleepUntil(ctx, time);
  }
  absl::Duration Elapsed() const override { return time_->Elapsed(); }

  const std::shared_ptr<Activity>& activity() const { return activity_; }

 private:
  const std::shared_ptr<Clock> time_;
  const std::shared_ptr<Activity> activity_ = std::make_shared<Activity>();
};

}  // namespace keelson
