// SPDX-License-Identifier: Apache-2.0
//
// One thread that forwards: it polls a Reactor for its jobs, and times them by the injected clock.
#pragma once

#include <sys/epoll.h>

#include <array>
#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/system/reactor.h"
#include "base/system/worker_pool.h"
#include "keelson/base/clock.h"
#include "proxy/pipe_pool.h"
#include "proxy/sockets.h"

namespace keelson::proxy {

class Loop;

// A listener, connection or session. It lives on one loop's thread.
class Job : public Task {
 public:
  explicit Job(Loop& home) : loop_(home) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // One of its sockets may have news.
  virtual void OnReady() = 0;
  virtual void OnTime() = 0;
  // Ends its calls. The loop destroys it before it next waits.
  virtual void Retire();

  Loop& loop() const { return loop_; }

 protected:
  // Each replaces the last.
  void SetTimer(absl::Time time);
  void CancelTimer();

 private:
  friend class Loop;

  void Run() noexcept final;

  Loop& loop_;
  std::optional<std::multimap<absl::Time, Job*>::iterator> timer_;
  bool retired_ = false;
};

// A job's socket, with the epoll events that it has had. An event is reported once, so it stays set
// until the job has used it up and clears it.
class Watched {
 public:
  explicit Watched(Job& job) : job_(job) {}

  // Replaces the socket. Unavailable: the system can watch no more.
  absl::Status Open(Descriptor socket, std::uint32_t interest);
  void Close();
  // Has the socket reported again if it is still ready, after the other jobs have had a turn.
  void Yield() { watch_->Recheck(); }

  bool is_open() const { return watch_ != nullptr; }
  int get() const { return socket_.get(); }

  bool HasAny(std::uint32_t events) const { return is_open() && (watch_->seen() & events) != 0; }
  void Set(std::uint32_t events) { watch_->seen() |= events; }
  void Clear(std::uint32_t events) { watch_->seen() &= ~events; }

 private:
  Job& job_;
  Descriptor socket_;
  std::unique_ptr<Reactor::Watch> watch_;
};

class Loop {
 public:
  static absl::StatusOr<std::unique_ptr<Loop>> Start(std::shared_ptr<Clock> clock);
  ~Loop() { Stop(); }

  // For any thread. Runs `task` on the loop's.
  void Post(std::packaged_task<void()> task);
  // For any other thread. Also waits until the jobs that `task` retired are gone.
  void Call(std::packaged_task<void()> task);
  // Waits for the thread. The jobs stay until destruction.
  void Stop();

  // The rest is for the loop's thread.
  template <typename T, typename... Arguments>
  T& Add(Arguments&&... arguments) {
    auto job = std::make_shared<T>(*this, std::forward<Arguments>(arguments)...);
    T& added = *job;
    jobs_.emplace(&added, std::move(job));
    return added;
  }
  absl::Time Now() const { return clock_->Now(); }
  // Any job's, until it returns. The largest datagram fits.
  std::span<char> buffer() { return buffer_; }
  PipePool& pipes() { return pipes_; }

 private:
  friend class Job;
  friend class Watched;

  explicit Loop(std::shared_ptr<Clock> clock) : clock_(std::move(clock)) {}

  void Run(const std::stop_token& stop);
  absl::Duration Patience() const;
  void RunPosted();
  void RunTimers();
  void DestroyRetired();

  const std::shared_ptr<Clock> clock_;
  std::unique_ptr<Reactor> reactor_;
  std::array<char, 64 << 10> buffer_;
  PipePool pipes_;
  std::multimap<absl::Time, Job*> timers_;
  absl::flat_hash_map<Job*, std::shared_ptr<Job>> jobs_;
  std::vector<Job*> retired_;

  std::mutex mutex_;
  // Each task is a connection that counts towards the limit, or has a caller waiting for it.
  std::vector<std::packaged_task<void()>> posted_;
  std::jthread thread_;
};

}  // namespace keelson::proxy
