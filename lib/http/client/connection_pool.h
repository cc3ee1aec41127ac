// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "http/client/dialer.h"

namespace keelson::http {

// A transport's connections: those of HTTP/2, which requests share, and those of HTTP/1 that wait
// for another request. Each one that it gives is good for one request. Thread-safe.
class ConnectionPool {
 public:
  ConnectionPool(std::unique_ptr<Dialer> dialer, const SocketTransportOptions& options);

  // One that is open already, if there is any.
  std::optional<Dialer::Dialled> TakeOpen(Protocols protocols);
  // A new one. Unless the server is known to lack HTTP/2, callers that come together share it.
  absl::StatusOr<Dialer::Dialled> Open(const Context& ctx, Protocols protocols);
  void PutIdle(std::unique_ptr<ClientConnection> connection);

 private:
  struct Idle {
    std::unique_ptr<ClientConnection> connection;
    Context lifetime;
  };

  std::unique_ptr<ClientConnection> TakeNewestIdle();
  // Needs the mutex.
  std::shared_ptr<Http2Client> ReserveShared();
  absl::StatusOr<Dialer::Dialled> DialForAll(const Context& ctx,
                                             std::unique_lock<std::mutex>& lock);

  const std::unique_ptr<Dialer> dialer_;
  const std::size_t max_idle_;
  const absl::Duration idle_timeout_;

  std::mutex mutex_;
  std::deque<Idle> idle_;
  std::vector<std::shared_ptr<Http2Client>> shared_;
  bool lacks_http2_ = false;  // As of the last handshake that offered it.
  bool dialling_ = false;
  std::uint64_t dials_ = 0;
  absl::Status dial_failure_;  // Of the last, unless its caller gave up.
  std::condition_variable_any dialled_;
};

}  // namespace keelson::http
