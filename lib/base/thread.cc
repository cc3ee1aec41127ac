// SPDX-License-Identifier: Apache-2.0
#include "base/thread.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/activity.h"

namespace keelson {

struct Thread::State {
  ~State() {
    if (!thread.joinable()) return;
    stop.request_stop();
    std::unique_lock lock(mutex);
    Context().Wait(lock, finishing, [this] { return finished; }).IgnoreError();
    lock.unlock();
    thread.join();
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
  bool finished = false;
  std::thread thread;
};

Thread::Thread() = default;

Thread::Thread(const Context& ctx, Body body) : state_(std::make_unique<State>()) {
  state_->scope = std::make_unique<Activity::Scope>(Activity::Current(), Activity::Scope::Later());
  state_->thread = std::thread(&State::Run, state_.get(), ctx.WithStop(state_->stop.get_token()),
                               std::move(body));
}

Thread::Thread(Thread&& other) noexcept = default;
Thread& Thread::operator=(Thread&& other) noexcept = default;
Thread::~Thread() = default;

void Thread::Stop() const {
  if (started()) state_->stop.request_stop();
}

}  // namespace keelson
