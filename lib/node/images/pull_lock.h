// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

namespace keelson::node {

// Keeps image collection apart from the starting of containers: a reader-writer lock that belongs
// to no thread and never blocks. Whoever is refused is woken when the lock is free. A waiting
// collector keeps no pod out, or one slow pull would hold up every other start.
//
// Thread-safe. It must outlive its holds.
class PullLock {
 public:
  struct Release {
    void operator()(PullLock* lock) const { lock->Unlock(); }
  };
  // Null when refused.
  using Hold = std::unique_ptr<PullLock, Release>;

  // Neither is called under a mutex.
  PullLock(std::function<void(const std::string& pod_uid)> wake_pod,
           std::function<void()> wake_collector)
      : wake_pod_(std::move(wake_pod)), wake_collector_(std::move(wake_collector)) {}

  Hold TryShared(const std::string& pod_uid);
  Hold TryExclusive();

 private:
  void Unlock();

  const std::function<void(const std::string&)> wake_pod_;
  const std::function<void()> wake_collector_;
  std::mutex mutex_;
  int holders_ = 0;
  bool exclusive_ = false;
  std::set<std::string> waiting_pods_;
  bool collector_waits_ = false;
};

}  // namespace keelson::node
