// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <functional>
#include <utility>

namespace keelson::resources {

// Stops the creation of a definition's objects, and tells when the last one under way has ended,
// so that none outlives the clean-up. Thread-safe.
class CreationGate {
 public:
  // `drained` must only signal.
  explicit CreationGate(std::function<void()> drained) : drained_(std::move(drained)) {}

  // False once closed. Otherwise, call Leave when the creation has ended.
  bool Enter() {
    ++inside_;
    if (!closed_) return true;
    Leave();
    return false;
  }
  void Leave() {
    if (--inside_ == 0 && closed_) drained_();
  }

  void Close() { closed_ = true; }
  bool drained() const { return closed_ && inside_ == 0; }

 private:
  const std::function<void()> drained_;
  std::atomic<int> inside_ = 0;
  std::atomic<bool> closed_ = false;
};

}  // namespace keelson::resources
