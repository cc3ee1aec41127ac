// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "http/server/service.h"

namespace keelson::http {

// Owns a response's stream, and knows when it is to be read. For the task that serves it.
class StreamReader {
 public:
  enum class State {
    kDue,
    kWaiting,  // For a wake, which schedules the task, or for deadline().
    kComplete,
    kGoingAway,  // The listener is stopping, and the stream is of a sort that may end anywhere.
    kBroken,
  };

  // Starts the stream. What it throws is logged, and breaks it.
  StreamReader(const Service& service, Task& task, std::string peer,
               std::unique_ptr<Stream> stream);

  State state() const;
  // Whether the last piece was followed by a wait.
  bool waits() const { return step_ == Stream::Next::kWait; }
  Context::TimePoint deadline() const;
  // Appends the next piece, when that is due.
  void Read(const Context& ctx, std::string& out);

  // For reading it by other means. Call ForgetWakes before each look.
  Stream& stream() const { return *stream_; }
  // An exchange, so that the stream sees what was done before any wake that this swallows.
  void ForgetWakes() { woken_->exchange(false); }

 private:
  void Break(const absl::Status& cause);

  const Service& service_;
  const std::string peer_;
  const std::shared_ptr<std::atomic<bool>> woken_ = std::make_shared<std::atomic<bool>>();
  const std::unique_ptr<Stream> stream_;
  const bool must_finish_;
  Stream::Next::Step step_ = Stream::Next::kMore;
  bool was_read_ = false;
  Context::TimePoint read_at_;
  Context::TimePoint due_at_;
};

}  // namespace keelson::http
