// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "keelson/server/server.h"
#include "server/callers.h"

namespace keelson {

// A Server's TLS port, which may be opened again once it is closed. Thread-safe.
class Port {
 public:
  // Gives the server that is being made the port's own authenticator and readiness check.
  void Join(ApiServerOptions& api);

  // Errors are those of Server::Listen.
  absl::StatusOr<ServerEndpoint> Open(std::shared_ptr<http::Handler> handler,
                                      const ServeOptions& options);
  // As its ServeOptions say. Blocks until it is closed.
  void Drain();
  // At once.
  void Close();
  // From now on, Open fails.
  void Retire();

 private:
  absl::StatusOr<ServerEndpoint> Prepare(const ServeOptions& options,
                                         http::ListenerOptions& listening);

  const std::shared_ptr<PortAuthenticator> users_ = std::make_shared<PortAuthenticator>();
  const std::shared_ptr<std::atomic<bool>> draining_ = std::make_shared<std::atomic<bool>>();
  std::vector<std::weak_ptr<Authenticator>> authenticators_;
  Logger logger_;

  std::mutex mutex_;
  std::optional<http::Listener> listener_;
  absl::Duration stop_delay_;
  absl::Duration stop_timeout_;
  bool retired_ = false;
};

}  // namespace keelson
