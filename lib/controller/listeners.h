// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "keelson/base/thread.h"
#include "keelson/controller/triggers.h"

namespace keelson::controller {

// The running controllers that an ExternalTrigger tells.
class Listeners {
 public:
  // Gets null for all keys. It runs under a lock, and must only queue them.
  using Listener = std::function<void(const ObjectKey* key)>;

  // Hears the trigger while it lives. Destruction waits for a call in progress.
  class Listening {
   public:
    Listening(const ExternalTrigger& trigger, Listener listener);
    Listening(const Listening&) = delete;
    ~Listening();

   private:
    const std::shared_ptr<Listeners> all_;
    const Listener listener_;
  };

  void Tell(const ObjectKey* key);

 private:
  SlowMutex mutex_;  // A listener reads its cache.
  std::vector<const Listener*> listeners_;
};

}  // namespace keelson::controller
