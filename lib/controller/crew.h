// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "keelson/base/context.h"
#include "keelson/base/thread.h"

namespace keelson::controller {

// Jobs that start and stop together, each on a thread of its own.
class Crew {
 public:
  using Job = std::function<void(const Context&)>;

  void Add(Job job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    added_.notify_all();
  }

  // Runs every job, also those added meanwhile, until `ctx` ends; then waits for them.
  void Run(const Context& ctx) {
    std::vector<Thread> threads;  // Joined after the lock is released.
    std::unique_lock lock(mutex_);
    while (ctx.Wait(lock, added_, [&] { return threads.size() < jobs_.size(); }).ok() &&
           !ctx.done()) {
      threads.emplace_back(ctx, std::cref(jobs_[threads.size()]));
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;  // Growing moves none of them.
};

}  // namespace keelson::controller
