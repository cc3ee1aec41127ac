// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "keelson/http/message.h"

namespace keelson::testing {

// The handle by which a test interferes with one open watch. Thread-safe.
class WatchSwitch {
 public:
  enum class Mode { kFlowing, kPaused, kDropped, kExpired };

  // kDropped and kExpired are final.
  void Set(Mode mode);
  Mode Get() const;
  void OnChange(std::function<void()> wake);

 private:
  mutable std::mutex mutex_;
  Mode mode_ = Mode::kFlowing;
  std::function<void()> wake_;
};

// Puts the stream of a watch's response under `control`, which it keeps alive.
void ControlWatch(http::Response& response, std::shared_ptr<WatchSwitch> control);

// A body that breaks off at once.
std::unique_ptr<http::Stream> BrokenStream();

}  // namespace keelson::testing
