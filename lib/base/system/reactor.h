// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/system/descriptor.h"
#include "keelson/base/context.h"

namespace keelson {

class Task;

// Tells which tasks' sockets are ready or times have come. It has no thread. Thread-safe.
class Reactor {
 public:
  // One task's interest in one socket, for one thread at a time. It either awaits or follows.
  class Watch {
   public:
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    // Each reports the task once, and perhaps early: the task must look for itself at what is due.
    void AwaitInput();
    void AwaitOutput();
    void AwaitTime(Context::TimePoint time);
    // Whether nothing has come since AwaitInput, so that reading would be in vain.
    bool awaiting_input() const;

    // Has another task reported, once, when the peer closes its direction or the connection breaks.
    // The watch's own may be busy then.
    void ReportHangUpTo(std::weak_ptr<Task> task);

    // Has a follower reported again, if one of its events still holds.
    void Recheck() const;
    // What has been reported to a follower, until it takes that out.
    std::uint32_t& seen() { return seen_; }

   private:
    friend class Reactor;

    Watch(Reactor& reactor, int socket, std::weak_ptr<Task> task, std::uint32_t followed);

    void Await(std::uint32_t event);
    bool Control(int operation, std::uint32_t events) const;

    Reactor& reactor_;
    const int socket_;
    const std::weak_ptr<Task> task_;
    const std::uint32_t followed_;
    const std::uint64_t id_;  // An event may outlast its watch, and so holds no pointer.
    std::atomic<std::uint32_t> awaited_ = 0;
    std::uint32_t seen_ = 0;
    std::uint32_t standing_ = 0;      // Events that are asked for whatever is awaited.
    std::weak_ptr<Task> on_hang_up_;  // Under the mutex.
    std::optional<std::multimap<Context::TimePoint, Watch*>::iterator> timer_;  // Under the mutex.
  };

  // Unavailable: the system is out of descriptors.
  static absl::StatusOr<std::unique_ptr<Reactor>> Create();

  // The socket and the reactor must outlive the watch.
  //
  // A watch that follows some epoll events awaits none. Its task is reported at once if one of them
  // holds, and then whenever one comes about. That spares a system call for each wait, but suits
  // only the thread that polls.
  absl::StatusOr<std::unique_ptr<Watch>> Add(int socket, std::weak_ptr<Task> task,
                                             std::uint32_t followed = 0);

  // A watch with no socket, which can await only times.
  std::unique_ptr<Watch> AddTimer(std::weak_ptr<Task> task);

  // Appends the tasks that are due to `due`, after waiting up to `patience` for one. For one thread
  // at a time.
  void Poll(absl::Duration patience, std::vector<std::shared_ptr<Task>>& due);
  // Makes the current or the next Poll return.
  void Interrupt() const;
  // Makes Poll return at once, now and from now on.
  void Stop();

 private:
  Reactor();

  // These need the mutex.
  void Report(Watch& watch, std::uint32_t events, std::vector<std::shared_ptr<Task>>& due);
  void ReportTimers(std::vector<std::shared_ptr<Task>>& due);
  void SetAlarm(Context::TimePoint time);

  const Descriptor epoll_;
  const Descriptor doorbell_;
  const Descriptor alarm_;
  std::atomic<bool> stopped_ = false;
  std::atomic<std::uint64_t> next_id_;

  std::mutex mutex_;
  absl::flat_hash_map<std::uint64_t, Watch*> watches_;
  std::multimap<Context::TimePoint, Watch*> timers_;
  Context::TimePoint alarm_time_ = Context::TimePoint::max();
};

}  // namespace keelson
