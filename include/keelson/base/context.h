// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <utility>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/logger.h"

namespace keelson {

// Says when a blocking call must give up: on a stop request, or at a deadline.
//
// Deadlines run on real time, never on an injected Clock, so that they still end a test that
// hangs. Within testing::Simulate that time is virtual too. A cheap, immutable value: copy it
// freely between threads.
class Context {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  // The steady time that deadlines go by.
  static TimePoint Now();

  // Never ends.
  Context() = default;
  explicit Context(std::stop_token stop) : stop_(std::move(stop)) {}

  // A context that ends when this one does, or after `timeout`.
  Context WithTimeout(absl::Duration timeout) const;
  // A context that ends when this one does, or when `stop` is requested.
  Context WithStop(std::stop_token stop) const;

  // This context, but with that logger().
  Context WithLogger(Logger logger) const;

  // For the work at hand: a reconciler's names its controller and its object. Unless one was given,
  // it discards everything.
  const Logger& logger() const { return logger_; }

  const std::stop_token& stop_token() const { return stop_; }
  // TimePoint::max() when there is none.
  TimePoint deadline() const { return deadline_; }

  bool done() const;
  // OK until the context ends; then Cancelled or DeadlineExceeded.
  absl::Status status() const;

  // Waits on `condition`, with `lock` held on entry and return, until `ready()` is true.
  // Returns status() if the context ends first. A simulation calls `ready` on any thread, with
  // the lock's mutex held.
  absl::Status Wait(std::unique_lock<std::mutex>& lock, std::condition_variable_any& condition,
                    const std::function<bool()>& ready) const;

  // Waits for `duration` of real time. Returns status() if the context ends first.
  absl::Status Sleep(absl::Duration duration) const;

 private:
  struct Link;

  std::stop_token stop_;
  TimePoint deadline_ = TimePoint::max();
  std::shared_ptr<const Link> link_;  // Feeds two tokens into `stop_`.
  Logger logger_;
};

}  // namespace keelson
