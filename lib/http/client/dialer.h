// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "http/client/client_connection.h"
#include "http/client/resolver.h"
#include "http/http2/client.h"
#include "http/tls/tls_context.h"
#include "keelson/http/base_url.h"
#include "keelson/http/socket_transport.h"

namespace keelson::http {

// Opens connections to one server, through the proxy and TLS if there are any. Thread-safe.
class Dialer {
 public:
  static absl::StatusOr<std::unique_ptr<Dialer>> Create(const BaseUrl& server,
                                                        const SocketTransportOptions& options);

  // One of the two, as the server chose.
  struct Dialled {
    std::unique_ptr<ClientConnection> http1;
    std::shared_ptr<Http2Client> http2;
  };
  absl::StatusOr<Dialled> Dial(const Context& ctx, Protocols protocols);

 private:
  Dialer(const HostPort& first_hop, const SocketTransportOptions& options);

  absl::StatusOr<Dialled> Establish(const Context& ctx, Protocols protocols);
  absl::Status OpenTunnel(const Context& ctx, ClientConnection& connection) const;

  Resolver resolver_;
  const SocketTransportOptions options_;
  std::string route_;           // For errors.
  std::string tunnel_request_;  // Empty with no proxy.
  std::optional<TlsContext> tls_;
};

}  // namespace keelson::http
