// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "keelson/base/context.h"

namespace keelson::cpprest {

// Runs jobs that may block, now or at a time, and starts a thread whenever all are busy.
class JobQueue {
 public:
  using Ticket = std::pair<Context::TimePoint, std::uint64_t>;

  // Throws std::system_error if no thread can be started.
  explicit JobQueue(std::size_t max_threads);
  ~JobQueue() { Stop(); }

  // Gives nothing, and drops the job, once Stop has begun.
  std::optional<Ticket> Post(std::function<void()> job, Context::TimePoint time = {});
  void Cancel(const Ticket& ticket);

  // Runs the jobs that are due, drops the others, and joins the threads. For one caller at a time.
  void Stop();

 private:
  void Work();
  void KeepOneIdle();

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::map<Ticket, std::function<void()>> jobs_;
  std::uint64_t tickets_ = 0;
  std::size_t busy_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace keelson::cpprest
