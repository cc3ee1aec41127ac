// SPDX-License-Identifier: Apache-2.0
#include "node/images/pull_lock.h"

namespace keelson::node {

PullLock::Hold PullLock::TryShared(const std::string& pod_uid) {
  const std::lock_guard lock(mutex_);
  if (exclusive_) {
    waiting_pods_.insert(pod_uid);
    return nullptr;
  }
  ++holders_;
  return Hold(this);
}

PullLock::Hold PullLock::TryExclusive() {
  const std::lock_guard lock(mutex_);
  collector_waits_ = holders_ > 0;
  if (collector_waits_) return nullptr;
  exclusive_ = true;
  ++holders_;
  return Hold(this);
}

void PullLock::Unlock() {
  std::unique_lock lock(mutex_);
  if (--holders_ > 0) return;
  exclusive_ = false;
  const std::set<std::string> pods = std::exchange(waiting_pods_, {});
  const bool collector = std::exchange(collector_waits_, false);
  lock.unlock();
  for (const std::string& uid : pods) wake_pod_(uid);
  if (collector) wake_collector_();
}

}  // namespace keelson::node
