// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

#include "keelson/base/context.h"

namespace keelson {

// A thread that belongs to the Activity of the one that starts it, if any. So it must wait through
// Context::Wait: one that sleeps in a system call is a std::jthread instead.
//
// Move-only. Destruction and assignment stop it, and wait for it.
class Thread {
 public:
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

}  // namespace keelson
