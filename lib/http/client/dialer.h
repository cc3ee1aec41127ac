// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "http/client/client_connection.h"
#include "http/client/resolver.h"
#include "http/tls/tls_context.h"
#include "keelson/http/base_url.h"
#include "keelson/http/socket_transport.h"

namespace keelson::http {

// Opens connections to one server, through the proxy and TLS if there are any. Thread-safe.
class Dialer {
 public:
  static absl::StatusOr<std::unique_ptr<Dialer>> Create(const BaseUrl& server,
                                                        const SocketTransportOptions& options);

  absl::StatusOr<std::unique_ptr<ClientConnection>> Dial(const Context& ctx);

 private:
  Dialer(const HostPort& first_hop, const SocketTransportOptions& options);

  absl::StatusOr<std::unique_ptr<ClientConnection>> Establish(const Context& ctx);
  absl::Status OpenTunnel(const Context& ctx, ClientConnection& connection) const;

  Resolver resolver_;
  const absl::Duration connect_timeout_;
  const absl::Duration keep_alive_;
  const std::size_t max_head_bytes_;
  const std::function<bool(const HostPort&)> may_dial_;
  std::string route_;           // For errors.
  std::string tunnel_request_;  // Empty with no proxy.
  std::optional<TlsContext> tls_;
};

}  // namespace keelson::http
