// SPDX-License-Identifier: Apache-2.0
#include "proxy/loop.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/quiet_pipes.h"

namespace keelson::proxy {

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

bool Watched::Open(Descriptor socket, std::uint32_t interest) {
  Close();
  socket_ = std::move(socket);
  interest_ = interest | EPOLLET;
  if (!Control(EPOLL_CTL_ADD)) socket_ = Descriptor();
  return is_open();
}

void Watched::Close() {
  // Closing alone leaves it in the epoll set while a child process has a copy.
  if (is_open()) Control(EPOLL_CTL_DEL);
  socket_ = Descriptor();
  events_ = 0;
}

void Watched::Yield() { Control(EPOLL_CTL_MOD); }

bool Watched::Control(int operation) {
  epoll_event event{.events = interest_, .data = {.ptr = this}};
  return epoll_ctl(job_.loop().epoll_.get(), operation, get(), &event) == 0;
}

absl::StatusOr<std::unique_ptr<Loop>> Loop::Start(std::shared_ptr<Clock> clock) {
  std::unique_ptr<Loop> loop(new Loop(std::move(clock)));
  loop->epoll_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
  loop->doorbell_ = Descriptor(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  if (!loop->epoll_.valid() || !loop->doorbell_.valid()) return http::SystemError(errno);
  // Each write is an edge, so it is never read.
  epoll_event ring{.events = EPOLLIN | EPOLLET, .data = {.ptr = nullptr}};
  if (epoll_ctl(loop->epoll_.get(), EPOLL_CTL_ADD, loop->doorbell_.get(), &ring) != 0) {
    return http::SystemError(errno);
  }
  loop->thread_ =
      std::jthread([self = loop.get()](const std::stop_token& stop) { self->Run(stop); });
  return loop;
}

void Loop::Post(std::packaged_task<void()> task) {
  std::unique_lock lock(mutex_);
  const bool first = posted_.empty();
  posted_.push_back(std::move(task));
  lock.unlock();
  if (first) eventfd_write(doorbell_.get(), 1);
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
  eventfd_write(doorbell_.get(), 1);
  thread_.join();
}

void Loop::Run(const std::stop_token& stop) {
  const QuietPipes quiet;  // splice() has no MSG_NOSIGNAL.

  std::array<epoll_event, 256> events;
  while (!stop.stop_requested()) {
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), MillisecondsToWait());
    Dispatch(std::span(events).first(std::max(count, 0)));
    RunTimers();
    DestroyRetired();
  }
}

int Loop::MillisecondsToWait() const {
  if (timers_.empty()) return -1;
  constexpr std::int64_t kLongest = 100;  // The clock may jump.
  const std::int64_t left = absl::ToInt64Milliseconds(timers_.begin()->first - Now());
  return static_cast<int>(std::clamp<std::int64_t>(left, 1, kLongest));
}

void Loop::Dispatch(std::span<const epoll_event> events) {
  // All are noted first, as a job may replace a socket whose event is yet to come.
  bool rang = false;
  for (const epoll_event& event : events) {
    auto* socket = static_cast<Watched*>(event.data.ptr);
    if (socket != nullptr) socket->Set(event.events);
    rang |= socket == nullptr;
  }
  for (const epoll_event& event : events) {
    const auto* socket = static_cast<const Watched*>(event.data.ptr);
    if (socket != nullptr && !socket->job_.retired_) socket->job_.OnReady();
  }
  if (rang) RunPosted();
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
