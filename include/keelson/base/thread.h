// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "keelson/base/context.h"

namespace keelson {

// A thread that tests know of: an Env's Settle waits for it, and a simulation runs it in its turn.
// For that it must block only through a Context, as in Wait, Sleep or a request. One that sleeps in
// a system call is a std::jthread instead.
//
// Move-only. Destruction and assignment stop it, and wait for it.
class Thread {
 public:
  // Must not throw.
  using Body = std::function<void(const Context&)>;

  Thread();
  // The body's Context ends with `ctx`, or at Stop. Throws if there is no thread to be had.
  Thread(const Context& ctx, Body body);
  explicit Thread(Body body) : Thread(Context(), std::move(body)) {}
  Thread(Thread&& other) noexcept;
  Thread& operator=(Thread&& other) noexcept;
  ~Thread();

  bool started() const { return state_ != nullptr; }
  // Only signals.
  void Stop() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A mutex that may be held across a request or any other wait, also in a simulation, where only one
// thread runs at a time. For std::lock_guard and std::unique_lock. Not recursive.
class SlowMutex {
 public:
  void lock();    // NOLINT(readability-identifier-naming)
  void unlock();  // NOLINT(readability-identifier-naming)

 private:
  std::mutex mutex_;
  std::condition_variable_any released_;
  bool held_ = false;
};

}  // namespace keelson
