// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/system/reactor.h"

namespace keelson {

// Work that is run again each time it is scheduled, on one thread at a time.
class Task : public std::enable_shared_from_this<Task> {
 public:
  // A run this long is worth waking another worker for.
  static constexpr std::chrono::microseconds kSlowRun{100};

  // `slow` is the guess for its first run.
  explicit Task(bool slow = true) : was_slow_(slow) {}
  virtual ~Task() = default;
  virtual void Run() noexcept = 0;

 private:
  friend class WorkerPool;
  enum class State { kIdle, kQueued, kRunning, kRunningAndDue };

  // Guarded by the pool's mutex.
  State state_ = State::kIdle;
  bool was_slow_;
  std::uint64_t counted_in_ = 0;  // The epoch in which it counts as a quick task running, if any.
};

// Runs tasks that may block on as few threads as keep the queue moving.
//
// Waking a thread costs as much as a quick request does. So polling the reactor is itself a turn
// in the queue, and one worker polls and runs quick tasks by turns, with no hand-off. Another is
// woken only when work is queued and no worker is expected back soon: a task is taken to be slow
// if its last run was, or if it says so. A supervisor corrects a wrong guess within two
// milliseconds, and starts the threads.
class WorkerPool {
 public:
  // `reactor` must last until Stop.
  WorkerPool(Reactor& reactor, std::size_t max_workers);
  ~WorkerPool() { Stop(); }

  // Throws std::system_error if no thread can be started.
  void Start();
  // Joins the threads. Tasks that are queued, or scheduled later, are not run.
  void Stop();

  // Has `task` run soon: once more if it is running, and just once if it is already queued.
  void Schedule(Task& task);
  // For a running task that is about to block.
  void ExpectSlow(Task& task);

 private:
  struct Worker {
    std::thread thread;
    std::condition_variable called;
    bool idle = false;
  };
  using Lock = std::unique_lock<std::mutex>;

  // All of these need the mutex.
  void Enqueue(std::shared_ptr<Task> task);
  void CountAsQuick(std::uint64_t& counted_in);
  void Uncount(std::uint64_t& counted_in);
  bool Understaffed() const;
  void StartWorker();
  void StaffAndUnlock(Lock& lock);
  void RunTask(Lock& lock, std::shared_ptr<Task> task);
  void RunPoll(Lock& lock);

  void Work(Worker& self);
  void Supervise();

  Reactor& reactor_;
  const std::size_t max_workers_;
  const std::size_t cores_;
  std::vector<std::shared_ptr<Task>> polled_;  // For the worker that has the turn to poll.

  std::mutex mutex_;
  std::deque<std::shared_ptr<Task>> queue_;  // Null is the turn to poll.
  std::deque<Worker> workers_;
  std::vector<Worker*> idle_;  // A stack, so that the same few threads stay warm.
  std::size_t waking_ = 0;
  std::size_t quick_ = 0;    // Workers that are expected back soon.
  std::uint64_t epoch_ = 1;  // A new one writes those off.
  std::uint64_t turns_ = 0;
  bool stopping_ = false;

  std::thread supervisor_;
  std::condition_variable supervisor_called_;
  bool supervisor_parked_ = false;
};

}  // namespace keelson
