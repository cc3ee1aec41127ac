// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <stop_token>

#include "absl/time/time.h"
#include "keelson/base/clock.h"
#include "keelson/base/context.h"

namespace keelson {

// Lets one thread sleep on a Clock until a time or until there is work. A Notify with no sleeper
// ends the next Wait at once, so none is lost.
class Wakeup {
 public:
  void Notify() {
    std::unique_lock lock(mutex_);
    const std::stop_source signal = signal_;
    lock.unlock();
    signal.request_stop();
  }

  // Returns false once `ctx` has ended. Look for work after each return, not before.
  bool Wait(const Context& ctx, const Clock& clock, absl::Time until = absl::InfiniteFuture()) {
    std::unique_lock lock(mutex_);
    const std::stop_token notified = signal_.get_token();
    lock.unlock();
    clock.SleepUntil(ctx.WithStop(notified), until).IgnoreError();
    lock.lock();
    if (signal_.stop_requested()) signal_ = std::stop_source();
    return !ctx.done();
  }

 private:
  std::mutex mutex_;
  std::stop_source signal_;
};

}  // namespace keelson
