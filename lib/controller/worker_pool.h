// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "base/wakeup.h"
#include "keelson/base/thread.h"
#include "keelson/controller/work_queue.h"

namespace keelson::controller {

// The threads of any number of WorkQueues that are on one clock. Each queue has as many as it has
// work and room for, so none waits for another. Once the work is done, only a few stay.
//
// Thread-safe. A queue may call it with its own lock held.
class WorkerPool {
 public:
  struct Timers {
    absl::Time next = absl::InfiniteFuture();
    bool retrying = false;  // Or other work is owed.
  };
  class Queue {
   public:
    virtual ~Queue() = default;
    // Queues the keys that are due.
    virtual Timers FireTimers() = 0;
    // Works until no key is ready, and then calls Dismiss.
    virtual void Drain(const Context& ctx) = 0;
    // Drops its work function, and calls the pool no more.
    virtual void Close() = 0;
  };

  WorkerPool() = default;
  WorkerPool(const WorkerPool&) = delete;
  ~WorkerPool() { Clear(); }

  // Has `work` called for the queue's keys while the pool runs, until Clear.
  void Serve(const WorkQueue& queue, WorkQueue::Work work);
  // Keeps the queues' time and starts the workers, until `ctx` ends; then waits for those.
  void Run(const Context& ctx, const Clock& clock);
  // Not during Run or Serve.
  void Clear();

  // For the queues: asks for one call of Drain, ends one, and says that FireTimers has news.
  void Summon(Queue& queue);
  void Dismiss();
  void TimersChanged() { wakeup_.Notify(); }

 private:
  using Workers = std::list<Thread>;

  Timers FireTimers();
  void Staff(const Context& ctx);
  void Work(const Context& ctx, Workers::iterator self);

  Wakeup wakeup_;
  std::mutex mutex_;
  std::condition_variable_any summoned_;
  std::vector<std::shared_ptr<Queue>> queues_;
  std::deque<Queue*> summonses_;
  std::size_t demand_ = 0;  // Summoned, and not yet dismissed.
  std::size_t spares_ = 4;  // How many idle workers stay.
  Workers workers_;
  Workers retired_;  // To be joined.
};

}  // namespace keelson::controller
