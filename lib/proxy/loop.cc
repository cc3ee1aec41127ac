// SPDX-License-Identifier: Apache-2.0
#include "proxy/loop.h"

#include <algorithm>
#include <utility>

#include "base/system/quiet_pipes.h"
#include "keelson/base/status_macros.h"

namespace keelson::proxy {

void Job::Run() noexcept {
  if (!retired_) OnReady();
}

void Job::Retire() {
  if (std::exchange(retired_, true)) return;
  CancelTimer();
  loop_.retired_.push_back(this);
}

void Job::SetTimer(absl::Time time) {
  CancelTimer();
  timer_ = loop_.timers_.emplace(time, this);
}

void Job::CancelTimer() {
  if (timer_) loop_.timers_.erase(*timer_);
  timer_.reset();
}

absl::Status Watched::Open(Descriptor socket, std::uint32_t interest) {
  Close();
  KEELSON_ASSIGN_OR_RETURN(
      watch_, job_.loop().reactor_->Add(socket.get(), job_.weak_from_this(), interest));
  socket_ = std::move(socket);
  return absl::OkStatus();
}

void Watched::Close() {
  watch_.reset();
  socket_ = Descriptor();
}

absl::StatusOr<std::unique_ptr<Loop>> Loop::Start(std::shared_ptr<Clock> clock) {
  std::unique_ptr<Loop> loop(new Loop(std::move(clock)));
  KEELSON_ASSIGN_OR_RETURN(loop->reactor_, Reactor::Create());
  loop->thread_ =
      std::jthread([self = loop.get()](const std::stop_token& stop) { self->Run(stop); });
  return loop;
}

void Loop::Post(std::packaged_task<void()> task) {
  std::unique_lock lock(mutex_);
  const bool first = posted_.empty();
  posted_.push_back(std::move(task));
  lock.unlock();
  if (first) reactor_->Interrupt();
}

void Loop::Call(std::packaged_task<void()> task) {
  std::future<void> outcome = task.get_future();
  std::packaged_task<void()> whole([&] {
    task();
    DestroyRetired();
  });
  const std::future<void> finished = whole.get_future();
  Post(std::move(whole));
  finished.wait();
  outcome.get();
}

void Loop::Stop() {
  if (!thread_.joinable()) return;
  thread_.request_stop();
  reactor_->Stop();
  thread_.join();
}

void Loop::Run(const std::stop_token& stop) {
  const QuietPipes quiet;  // splice() has no MSG_NOSIGNAL.

  std::vector<std::shared_ptr<Task>> due;
  while (!stop.stop_requested()) {
    reactor_->Poll(Patience(), due);
    for (const std::shared_ptr<Task>& job : due) job->Run();
    due.clear();
    RunPosted();
    RunTimers();
    DestroyRetired();
  }
}

absl::Duration Loop::Patience() const {
  if (timers_.empty()) return absl::InfiniteDuration();
  // The clock may jump.
  return std::clamp(timers_.begin()->first - Now(), absl::Milliseconds(1), absl::Milliseconds(100));
}

void Loop::RunPosted() {
  std::unique_lock lock(mutex_);
  auto tasks = std::exchange(posted_, {});
  lock.unlock();
  for (auto& task : tasks) task();
}

void Loop::RunTimers() {
  if (timers_.empty()) return;
  const absl::Time now = Now();
  while (!timers_.empty() && timers_.begin()->first <= now) {
    Job& job = *timers_.begin()->second;
    job.CancelTimer();
    job.OnTime();
  }
}

void Loop::DestroyRetired() {
  for (Job* job : retired_) jobs_.erase(job);
  retired_.clear();
}

}  // namespace keelson::proxy
