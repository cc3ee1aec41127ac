// SPDX-License-Identifier: Apache-2.0
#include "base/system/worker_pool.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

namespace keelson {
namespace {

// A queue this long for each worker at it is worth waking another for, if there is a core to spare.
constexpr std::size_t kBacklogPerWorker = 16;
constexpr std::chrono::milliseconds kSupervisorTick(1);

}  // namespace

WorkerPool::WorkerPool(Reactor& reactor, std::size_t max_workers)
    : reactor_(reactor), max_workers_(max_workers), cores_(std::thread::hardware_concurrency()) {}

void WorkerPool::Start() {
  const Lock lock(mutex_);
  queue_.emplace_back();
  StartWorker();
  supervisor_ = std::thread([this] { Supervise(); });
}

void WorkerPool::Stop() {
  Lock lock(mutex_);
  if (std::exchange(stopping_, true)) return;
  lock.unlock();
  reactor_.Stop();
  supervisor_called_.notify_one();
  if (supervisor_.joinable()) supervisor_.join();
  for (Worker& worker : workers_) worker.called.notify_one();
  for (Worker& worker : workers_) worker.thread.join();
  queue_.clear();
}

void WorkerPool::Schedule(Task& task) {
  Lock lock(mutex_);
  if (stopping_) return;
  Enqueue(task.shared_from_this());
  StaffAndUnlock(lock);
}

void WorkerPool::ExpectSlow(Task& task) {
  Lock lock(mutex_);
  Uncount(task.counted_in_);
  StaffAndUnlock(lock);
}

void WorkerPool::Enqueue(std::shared_ptr<Task> task) {
  if (task->state_ == Task::State::kRunning) {
    task->state_ = Task::State::kRunningAndDue;
  } else if (task->state_ == Task::State::kIdle) {
    task->state_ = Task::State::kQueued;
    queue_.push_back(std::move(task));
  }
}

void WorkerPool::CountAsQuick(std::uint64_t& counted_in) {
  counted_in = epoch_;
  ++quick_;
  if (std::exchange(supervisor_parked_, false)) supervisor_called_.notify_one();
}

void WorkerPool::Uncount(std::uint64_t& counted_in) {
  if (std::exchange(counted_in, 0) == epoch_) --quick_;
}

bool WorkerPool::Understaffed() const {
  const std::size_t coming = quick_ + waking_;
  return (coming == 0 || coming < cores_) && queue_.size() > coming * kBacklogPerWorker;
}

void WorkerPool::StartWorker() {
  Worker& worker = workers_.emplace_back();
  try {
    worker.thread = std::thread([this, &worker] { Work(worker); });
  } catch (const std::system_error&) {
    workers_.pop_back();
    throw;
  }
  ++waking_;
}

void WorkerPool::StaffAndUnlock(Lock& lock) {
  std::condition_variable* called = nullptr;
  if (Understaffed() && !idle_.empty()) {
    idle_.back()->idle = false;
    called = &idle_.back()->called;
    idle_.pop_back();
    ++waking_;
  } else if (Understaffed() && workers_.size() < max_workers_) {
    supervisor_parked_ = false;
    called = &supervisor_called_;
  }
  lock.unlock();
  if (called != nullptr) called->notify_one();
}

void WorkerPool::RunTask(Lock& lock, std::shared_ptr<Task> task) {
  task->state_ = Task::State::kRunning;
  if (!task->was_slow_) CountAsQuick(task->counted_in_);
  StaffAndUnlock(lock);
  const auto start = std::chrono::steady_clock::now();
  task->Run();
  const bool slow = std::chrono::steady_clock::now() - start > Task::kSlowRun;
  lock.lock();
  Uncount(task->counted_in_);
  task->was_slow_ = slow;
  if (std::exchange(task->state_, Task::State::kIdle) == Task::State::kRunningAndDue) {
    Enqueue(std::move(task));
  }
}

void WorkerPool::RunPoll(Lock& lock) {
  const bool block = queue_.empty();
  std::uint64_t counted_in = 0;
  if (!block) CountAsQuick(counted_in);
  lock.unlock();
  reactor_.Poll(block ? absl::InfiniteDuration() : absl::ZeroDuration(), polled_);
  lock.lock();
  Uncount(counted_in);
  for (std::shared_ptr<Task>& task : polled_) Enqueue(std::move(task));
  polled_.clear();
  queue_.emplace_back();
}

void WorkerPool::Work(Worker& self) {
  Lock lock(mutex_);
  --waking_;
  while (!stopping_) {
    if (queue_.empty()) {
      self.idle = true;
      idle_.push_back(&self);
      self.called.wait(lock, [&] { return !self.idle || stopping_; });
      --waking_;
      continue;
    }
    std::shared_ptr<Task> task = std::move(queue_.front());
    queue_.pop_front();
    ++turns_;
    if (task == nullptr) {
      RunPoll(lock);
    } else {
      RunTask(lock, std::move(task));
    }
  }
}

void WorkerPool::Supervise() {
  Lock lock(mutex_);
  while (!stopping_) {
    if (Understaffed() && !idle_.empty()) {
      StaffAndUnlock(lock);
      lock.lock();
      continue;
    }
    try {
      if (Understaffed() && workers_.size() < max_workers_) StartWorker();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next tick retries.
    }
    const std::uint64_t turns = turns_;
    const bool ticked =
        supervisor_called_.wait_for(lock, kSupervisorTick) == std::cv_status::timeout;
    if (!ticked || turns != turns_) continue;
    // Nothing has moved for a whole tick, so whatever is running is not quick after all.
    quick_ = 0;
    ++epoch_;
    supervisor_parked_ = !Understaffed();
    supervisor_called_.wait(lock, [this] { return !supervisor_parked_ || stopping_; });
  }
}

}  // namespace keelson
