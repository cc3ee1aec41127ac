// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <optional>

#include "keelson/controller/manager.h"

namespace keelson::controllers {

// A part of a controller that has caches of its own, and is made at its first use, so that no
// informer runs for it until then. Thread-safe.
template <typename T>
class OnDemand {
 public:
  explicit OnDemand(ManagerCaches manager) : manager_(manager) {}

  // T is made of the caches and the first call's arguments. Blocks in its WaitForSync.
  template <typename... Arguments>
  absl::StatusOr<const T*> Get(const Context& ctx, Arguments&... arguments) {
    std::unique_lock lock(mutex_);
    const T& part = made_ ? *made_ : made_.emplace(manager_, arguments...);
    lock.unlock();
    KEELSON_RETURN_IF_ERROR(part.WaitForSync(ctx));
    return &part;
  }

 private:
  const ManagerCaches manager_;
  std::mutex mutex_;
  std::optional<T> made_;
};

}  // namespace keelson::controllers
