// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/thread.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/activity.h"
#include "base/simulated.h"

namespace keelson {

struct Thread::State {
  ~State() {
    if (!running) return;
    stop.request_stop();
    std::unique_lock lock(mutex);
    Context().Wait(lock, finishing, [this] { return finished; }).IgnoreError();
    lock.unlock();
    if (thread.joinable()) thread.join();
  }

  void Run(const Context& ctx, Body body) {
    const std::unique_ptr<Activity::Scope> member = std::move(scope);
    member->Enter();
    std::exchange(body, nullptr)(ctx);
    const std::lock_guard lock(mutex);
    finished = true;
    finishing.notify_all();
  }

  std::unique_ptr<Activity::Scope> scope;
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable_any finishing;
  bool running = false;
  bool finished = false;
  std::thread thread;  // A simulation keeps its own.
};

Thread::Thread() = default;

Thread::Thread(const Context& ctx, Body body) : state_(std::make_unique<State>()) {
  state_->scope = std::make_unique<Activity::Scope>(Activity::Current(), Activity::Scope::Later());
  auto run = [state = state_.get(), own = ctx.WithStop(state_->stop.get_token()),
              work = std::move(body)]() mutable { state->Run(own, std::exchange(work, nullptr)); };
  if (simulated_system != nullptr) {
    simulated_system->Start(std::move(run));
  } else {
    state_->thread = std::thread(std::move(run));
  }
  state_->running = true;
}

Thread::Thread(Thread&& other) noexcept = default;
Thread& Thread::operator=(Thread&& other) noexcept = default;
Thread::~Thread() = default;

void Thread::Stop() const {
  if (started()) state_->stop.request_stop();
}

void SlowMutex::lock() {
  std::unique_lock guard(mutex_);
  if (held_) Context().Wait(guard, released_, [this] { return !held_; }).IgnoreError();
  held_ = true;
}

void SlowMutex::unlock() {
  const std::lock_guard guard(mutex_);
  held_ = false;
  released_.notify_one();
}

}  // namespace keelson
