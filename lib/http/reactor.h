// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson::http {

class Task;

// Tells which tasks' sockets are ready or times have come. It has no thread, and keeps Asio, which
// is slow to compile, to one file.
class Reactor {
 public:
  // One task's interest in one socket, for one thread at a time. Each Await reports the task once,
  // and perhaps early: the task must look for itself at what is due.
  class Watch {
   public:
    virtual ~Watch() = default;

    virtual void AwaitInput() = 0;
    virtual void AwaitOutput() = 0;
    virtual void AwaitTime(Context::TimePoint time) = 0;
    // Whether nothing has come since AwaitInput, so that reading would be in vain.
    virtual bool awaiting_input() const = 0;
  };

  // Throws std::runtime_error if the system is out of descriptors.
  static std::unique_ptr<Reactor> Create();

  virtual ~Reactor() = default;

  // The socket and the reactor must outlive the watch.
  virtual absl::StatusOr<std::unique_ptr<Watch>> Add(int socket, std::weak_ptr<Task> task) = 0;

  // Appends the tasks that are due to `due`. For one thread at a time.
  virtual void Poll(bool block, std::vector<std::shared_ptr<Task>>& due) = 0;
  // Makes Poll return at once, now and from now on.
  virtual void Stop() = 0;
};

}  // namespace keelson::http
