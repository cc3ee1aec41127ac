// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "base/system/reactor.h"

namespace keelson::http {

// Wakes streams whose own sockets are ready, whichever transport serves them. It has one thread,
// from its first use on. Thread-safe.
class Notifier {
 public:
  // For one thread at a time. It must go before its socket and its notifier do.
  struct Subscription {
    std::shared_ptr<Task> task;
    std::unique_ptr<Reactor::Watch> watch;
  };

  ~Notifier();

  // Each Await on the watch leads to one call of `wake`, which must only signal.
  //
  // Unavailable: the system is out of descriptors or threads.
  absl::StatusOr<Subscription> Subscribe(int socket, std::function<void()> wake);

 private:
  void Run(const std::stop_token& stop);

  std::mutex mutex_;
  std::unique_ptr<Reactor> reactor_;
  std::jthread thread_;
};

}  // namespace keelson::http
