// SPDX-License-Identifier: Apache-2.0
#include "controller/worker_pool.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/activity.h"

namespace keelson::controller {

void WorkerPool::Run(const Context& ctx, const Clock& clock) {
  const Activity::Scope scope(clock);
  const absl::Cleanup join = [this] {
    Workers all;  // Joined after the lock is released.
    const std::lock_guard lock(mutex_);
    all.splice(all.end(), workers_);
    all.splice(all.end(), retired_);
  };
  while (!ctx.done()) {
    const Timers timers = FireTimers();
    Staff(ctx);
    const Activity::SleepsAre sleeps(timers.retrying ? Activity::Sleep::kRetry
                                                     : Activity::Sleep::kRest);
    wakeup_.Wait(ctx, clock, timers.next);
  }
}

void WorkerPool::Clear() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Queue>> queues = std::exchange(queues_, {});
  lock.unlock();
  for (const std::shared_ptr<Queue>& queue : queues) queue->Close();
  lock.lock();
  summonses_.clear();
  demand_ = 0;
}

void WorkerPool::Summon(Queue& queue) {
  std::unique_lock lock(mutex_);
  summonses_.push_back(&queue);
  const bool understaffed = ++demand_ > workers_.size();
  lock.unlock();
  understaffed ? wakeup_.Notify() : summoned_.notify_one();
}

void WorkerPool::Dismiss() {
  const std::lock_guard lock(mutex_);
  --demand_;
}

WorkerPool::Timers WorkerPool::FireTimers() {
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Queue>> queues = queues_;
  lock.unlock();
  Timers all;
  for (const std::shared_ptr<Queue>& queue : queues) {
    const Timers own = queue->FireTimers();
    all = {std::min(all.next, own.next), all.retrying || own.retrying};
  }
  return all;
}

void WorkerPool::Staff(const Context& ctx) {
  Workers retired;  // Joined after the lock is released.
  const std::lock_guard lock(mutex_);
  retired.swap(retired_);
  while (workers_.size() < demand_) {
    const auto place = workers_.emplace(workers_.end());
    *place = Thread(ctx, [this, place](const Context& own) { Work(own, place); });
  }
}

void WorkerPool::Work(const Context& ctx, Workers::iterator self) {
  std::unique_lock lock(mutex_);
  while (ctx.Wait(lock, summoned_, [this] { return !summonses_.empty(); }).ok() && !ctx.done()) {
    Queue* const queue = summonses_.front();
    summonses_.pop_front();
    lock.unlock();
    queue->Drain(ctx);
    lock.lock();
    if (summonses_.empty() && workers_.size() > demand_ + spares_) {
      return retired_.splice(retired_.end(), workers_, self);
    }
  }
}

}  // namespace keelson::controller
