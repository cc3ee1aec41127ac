// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/http/tls.h"
#include "keelson/http/transport.h"
#include "keelson/http/url.h"

namespace keelson::http {

// How a client checks an https server, and proves who it is.
struct ClientTlsOptions {
  // PEM certificates: the only ones trusted. If empty, the system's are.
  std::string authorities;
  // Accepts any server. It cannot be combined with `authorities`.
  bool insecure_skip_verify = false;
  // What the server's certificate must name, in place of the URL's host.
  std::string server_name;
  std::optional<Credentials> credentials;
};

struct SocketTransportOptions {
  // Such as "https://[fd00::1]:6443/prefix". A path is put before every request's target.
  std::string url;
  ClientTlsOptions tls;
  // "http://[USER:PASSWORD@]HOST[:PORT]": a proxy to tunnel through with CONNECT. The environment
  // is not consulted.
  std::string proxy_url;

  // For finding the host, connecting, the proxy and the TLS handshake together.
  absl::Duration connect_timeout = absl::Seconds(30);
  // A silent connection is probed after this long, by TCP and in HTTP/2 by a ping, and is broken
  // after as long again.
  absl::Duration keep_alive = absl::Seconds(30);
  // How many unused connections are kept for later requests, and for how long.
  std::size_t max_idle_connections = 32;
  absl::Duration idle_timeout = absl::Seconds(90);
  // A response with a longer head, or with over 2,000 headers, fails with ResourceExhausted.
  std::size_t max_header_bytes = 1 << 20;
  // If set, it is shown every IP address that the host, or the proxy, stands for. Unless all pass,
  // none is dialled.
  std::function<bool(const HostPort& address)> may_dial;
  // Offers HTTP/2 to an https server.
  bool http2 = true;
};

// Speaks HTTP/2 if the server does: requests and watches then share a connection, which has one
// thread, and a reply that is not read holds up to 4 MiB and no other. Otherwise, and for an
// upgrade or a head of over 32 KiB, it speaks HTTP/1.1 on its caller's thread, with one connection
// for each request in progress. It connects on first use. Replies may outlive it.
//
// The system cannot interrupt the lookup of a host name, so that alone runs on a thread, which
// the transport's destructor waits for.
//
// InvalidArgument: a URL, a certificate or a key cannot be used.
absl::StatusOr<std::shared_ptr<Transport>> MakeSocketTransport(
    const SocketTransportOptions& options);

}  // namespace keelson::http
