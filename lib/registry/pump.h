// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "keelson/base/context.h"
#include "keelson/base/thread.h"

namespace keelson::registry {

// The one thread that keeps a registry's caches moving when no request does. It starts when it
// first has work. Its delays run on real time, as they are no part of any object. Thread-safe.
class Pump {
 public:
  class Client {
   public:
    virtual ~Client() = default;
    virtual void Pumped(const Context& ctx) = 0;
  };

  // Runs the client once, within `delay`, if it lives that long. Only signals.
  void Schedule(std::weak_ptr<Client> client, std::chrono::milliseconds delay);

  // Joins the thread for good. Call it before letting go, or the thread may own the pump last.
  void Stop();

 private:
  void Run(const Context& ctx);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool rescheduled_ = false;
  bool stopped_ = false;
  std::map<std::weak_ptr<Client>, Context::TimePoint, std::owner_less<>> due_;
  Thread thread_;
};

}  // namespace keelson::registry
