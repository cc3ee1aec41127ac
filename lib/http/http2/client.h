// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "http/client/client_connection.h"
#include "keelson/http/socket_transport.h"

namespace keelson::http {

// A client's HTTP/2 connection, which carries many requests at once. A thread of its own reads it,
// so that pings are answered whatever the callers do. Thread-safe. Replies keep it alive.
class Http2Client {
 public:
  // Takes over a connection whose handshake has chosen HTTP/2, and waits for the server's settings.
  static absl::StatusOr<std::shared_ptr<Http2Client>> Start(
      const Context& ctx, std::unique_ptr<ClientConnection> connection,
      const SocketTransportOptions& options);

  virtual ~Http2Client() = default;

  // Whether the protocol can carry it.
  static bool Suits(const Request& request);

  // Keeps a stream for one Send, if it has one to spare.
  virtual bool Reserve() = 0;
  // Whether it will never have one again.
  virtual bool spent() = 0;
  // As Transport::Send. `prefix` goes before the target, and `host` is for a request with no Host.
  virtual absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, const Request& request,
                                                      std::string_view prefix,
                                                      std::string_view host) = 0;
};

}  // namespace keelson::http
