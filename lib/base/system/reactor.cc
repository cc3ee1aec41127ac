// SPDX-License-Identifier: Apache-2.0
#include "base/system/reactor.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>

namespace keelson {
namespace {

enum EventSource : std::uint64_t { kDoorbell, kAlarm, kFirstWatch };

// Each ring of the doorbell or the alarm is an edge, so neither is ever read.
bool ListenForRings(const Descriptor& epoll, const Descriptor& source, EventSource id) {
  epoll_event ring{.events = EPOLLIN | EPOLLET, .data = {.u64 = id}};
  return epoll_ctl(epoll.get(), EPOLL_CTL_ADD, source.get(), &ring) == 0;
}

}  // namespace

Reactor::Watch::Watch(Reactor& reactor, int socket, std::weak_ptr<Task> task,
                      std::uint32_t followed)
    : reactor_(reactor),
      socket_(socket),
      task_(std::move(task)),
      followed_(followed),
      id_(reactor.next_id_++) {
  const std::lock_guard lock(reactor_.mutex_);
  reactor_.watches_.emplace(id_, this);
}

Reactor::Watch::~Watch() {
  // Closing alone leaves a socket in the epoll set while a child process has a copy.
  if (socket_ >= 0) Control(EPOLL_CTL_DEL, 0);
  const std::lock_guard lock(reactor_.mutex_);
  reactor_.watches_.erase(id_);
  if (timer_) reactor_.timers_.erase(*timer_);
}

void Reactor::Watch::AwaitInput() { Await(EPOLLIN); }

void Reactor::Watch::AwaitOutput() { Await(EPOLLOUT); }

bool Reactor::Watch::awaiting_input() const { return (awaited_ & EPOLLIN) != 0; }

void Reactor::Watch::Await(std::uint32_t event) {
  const std::uint32_t before = awaited_.fetch_or(event);
  if ((before & event) == 0) Control(EPOLL_CTL_MOD, before | event);
}

void Reactor::Watch::AwaitTime(Context::TimePoint time) {
  if (time == Context::TimePoint::max()) return;
  const std::lock_guard lock(reactor_.mutex_);
  // Deadlines mostly move later, once per request. Leaving the timer to fire early is cheaper.
  if (timer_ && (*timer_)->first <= time) return;
  if (timer_) reactor_.timers_.erase(*std::exchange(timer_, std::nullopt));
  timer_ = reactor_.timers_.emplace(time, this);
  if (time < reactor_.alarm_time_) reactor_.SetAlarm(time);
}

void Reactor::Watch::ReportHangUpTo(std::weak_ptr<Task> task) {
  std::unique_lock lock(reactor_.mutex_);
  on_hang_up_ = std::move(task);
  lock.unlock();
  standing_ = EPOLLRDHUP;
  Control(EPOLL_CTL_MOD, awaited_);
}

void Reactor::Watch::Recheck() const { Control(EPOLL_CTL_MOD, followed_); }

bool Reactor::Watch::Control(int operation, std::uint32_t events) const {
  epoll_event event{.events = events | standing_ | EPOLLET, .data = {.u64 = id_}};
  return epoll_ctl(reactor_.epoll_.get(), operation, socket_, &event) == 0;
}

Reactor::Reactor()
    : epoll_(epoll_create1(EPOLL_CLOEXEC)),
      doorbell_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      alarm_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      next_id_(kFirstWatch) {}

absl::StatusOr<std::unique_ptr<Reactor>> Reactor::Create() {
  std::unique_ptr<Reactor> reactor(new Reactor());
  if (!reactor->epoll_.valid() || !reactor->doorbell_.valid() || !reactor->alarm_.valid() ||
      !ListenForRings(reactor->epoll_, reactor->doorbell_, kDoorbell) ||
      !ListenForRings(reactor->epoll_, reactor->alarm_, kAlarm)) {
    return SystemError(errno);
  }
  return reactor;
}

absl::StatusOr<std::unique_ptr<Reactor::Watch>> Reactor::Add(int socket, std::weak_ptr<Task> task,
                                                             std::uint32_t followed) {
  std::unique_ptr<Watch> watch(new Watch(*this, socket, std::move(task), followed));
  if (!watch->Control(EPOLL_CTL_ADD, followed)) return SystemError(errno);
  return watch;
}

std::unique_ptr<Reactor::Watch> Reactor::AddTimer(std::weak_ptr<Task> task) {
  return std::unique_ptr<Watch>(new Watch(*this, /*socket=*/-1, std::move(task), /*followed=*/0));
}

void Reactor::Poll(absl::Duration patience, std::vector<std::shared_ptr<Task>>& due) {
  if (stopped_) return;
  const auto timeout = static_cast<int>(
      patience == absl::InfiniteDuration() ? -1 : absl::ToInt64Milliseconds(patience));
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(epoll_.get(), events.data(), events.size(), timeout);
  if (count <= 0) return;
  const std::lock_guard lock(mutex_);
  for (const epoll_event& event : std::span(events).first(count)) {
    const std::uint64_t id = event.data.u64;
    if (id == kAlarm) {
      ReportTimers(due);
    } else if (const auto found = watches_.find(id); found != watches_.end()) {
      Report(*found->second, event.events, due);
    }
  }
}

void Reactor::Interrupt() const { eventfd_write(doorbell_.get(), 1); }

void Reactor::Stop() {
  stopped_ = true;
  Interrupt();
}

void Reactor::Report(Watch& watch, std::uint32_t events, std::vector<std::shared_ptr<Task>>& due) {
  if ((events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0) {
    if (auto task = std::exchange(watch.on_hang_up_, {}).lock()) due.push_back(std::move(task));
  }
  if (watch.followed_ != 0) {
    watch.seen_ |= events;
  } else {
    if ((events & (EPOLLERR | EPOLLHUP)) != 0) events |= EPOLLIN | EPOLLOUT;
    if ((watch.awaited_.fetch_and(~events) & events) == 0) return;
  }
  if (auto task = watch.task_.lock()) due.push_back(std::move(task));
}

void Reactor::ReportTimers(std::vector<std::shared_ptr<Task>>& due) {
  const Context::TimePoint now = std::chrono::steady_clock::now();
  for (; !timers_.empty() && timers_.begin()->first <= now; timers_.erase(timers_.begin())) {
    Watch& watch = *timers_.begin()->second;
    watch.timer_.reset();
    if (auto task = watch.task_.lock()) due.push_back(std::move(task));
  }
  alarm_time_ = Context::TimePoint::max();
  if (!timers_.empty()) SetAlarm(timers_.begin()->first);
}

void Reactor::SetAlarm(Context::TimePoint time) {
  alarm_time_ = time;
  // Zero would turn it off.
  const absl::Duration since_boot =
      std::max(absl::FromChrono(time.time_since_epoch()), absl::Nanoseconds(1));
  const itimerspec once{.it_value = absl::ToTimespec(since_boot)};
  timerfd_settime(alarm_.get(), TFD_TIMER_ABSTIME, &once, nullptr);
}

}  // namespace keelson
