// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <string>
#include <utility>

#include "keelson/base/thread.h"
#include "keelson/controller/work_queue.h"

namespace keelson::controllers {

// A WorkQueue that has no thread until it is open and has had a key. Thread-safe. Destruction stops
// the work and waits for it.
class LazyQueue {
 public:
  LazyQueue(WorkQueueOptions options, WorkQueue::Work work)
      : queue_(std::move(options)), work_(std::move(work)) {}

  void Open() { Note(open_); }
  void Add(const std::string& key) {
    queue_.Add(key);
    Note(used_);
  }
  void AddAfter(const std::string& key, absl::Duration delay) {
    queue_.AddAfter(key, delay);
    Note(used_);
  }

  void AddSoon(const std::string& key, absl::Duration delay) {
    queue_.AddSoon(key, delay);
    Note(used_);
  }

  // Waits for the work under way. Keys may still be added, and nothing comes of them.
  void Stop() {
    std::unique_lock lock(mutex_);
    open_ = used_ = true;
    const Thread runner = std::move(runner_);
    lock.unlock();
  }

 private:
  void Note(bool& fact) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(fact, true) || !open_ || !used_) return;
    runner_ = Thread([this](const Context& ctx) { queue_.Run(ctx, work_); });
  }

  const WorkQueue queue_;
  const WorkQueue::Work work_;
  std::mutex mutex_;
  bool open_ = false;
  bool used_ = false;
  Thread runner_;
};

}  // namespace keelson::controllers
