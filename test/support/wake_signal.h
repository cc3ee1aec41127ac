// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <mutex>
#include <utility>

#include "absl/status/status.h"
#include "keelson/base/context.h"

namespace keelson::test {

// What a wake function raises and a test waits for.
class Signal {
 public:
  void Raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    condition_.notify_all();
  }

  // Both lower it again.
  absl::Status Await(const Context& ctx) {
    std::unique_lock lock(mutex_);
    absl::Status status = ctx.Wait(lock, condition_, [this] { return raised_; });
    raised_ = false;
    return status;
  }
  bool WasRaised() {
    const std::lock_guard lock(mutex_);
    return std::exchange(raised_, false);
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any condition_;
  bool raised_ = false;
};

}  // namespace keelson::test
