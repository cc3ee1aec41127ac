// SPDX-License-Identifier: Apache-2.0
#include "http/client/dialer.h"

#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

std::string TunnelRequest(const HostPort& server, const BaseUrl& proxy) {
  const std::string target = server.ToString();
  std::string request = Cat("CONNECT ", target, " HTTP/1.1\r\nHost: ", target, "\r\n");
  if (proxy.user_info.has_value()) {
    std::string pair = *proxy.user_info;
    if (pair.find(':') == std::string::npos) pair += ':';
    Append(request, "Proxy-Authorization: Basic ", absl::Base64Escape(pair), "\r\n");
  }
  return request + "\r\n";
}

}  // namespace

absl::StatusOr<std::unique_ptr<Dialer>> Dialer::Create(const BaseUrl& server,
                                                       const SocketTransportOptions& options) {
  if (options.tls.insecure_skip_verify && !options.tls.authorities.empty()) {
    return absl::InvalidArgumentError(
        "certificate authorities cannot be combined with insecure_skip_verify");
  }
  std::optional<BaseUrl> proxy;
  if (!options.proxy_url.empty()) {
    KEELSON_ASSIGN_OR_RETURN(proxy, BaseUrl::Parse(options.proxy_url, "the proxy's URL"));
    if (proxy->tls) return absl::InvalidArgumentError("only an http:// proxy is supported");
  }
  auto dialer = absl::WrapUnique(new Dialer(proxy.value_or(server).address, options));
  dialer->route_ = server.address.ToString();
  if (proxy.has_value()) {
    Append(dialer->route_, " through the proxy ", proxy->address.ToString());
    dialer->tunnel_request_ = TunnelRequest(server.address, *proxy);
  }
  if (server.tls) {
    KEELSON_ASSIGN_OR_RETURN(dialer->tls_, TlsContext::ForClient(options.tls, server.address.host));
  }
  return dialer;
}

Dialer::Dialer(const HostPort& first_hop, const SocketTransportOptions& options)
    : resolver_(first_hop), options_(options) {}

absl::StatusOr<Dialer::Dialled> Dialer::Dial(const Context& ctx, Protocols protocols) {
  auto connection = Establish(ctx.WithTimeout(options_.connect_timeout), protocols);
  if (connection.ok()) return connection;
  KEELSON_RETURN_IF_ERROR(ctx.status());
  const absl::Status& cause = connection.status();
  const std::string message =
      Cat("cannot connect to ", route_, ": ",
          absl::IsDeadlineExceeded(cause)
              ? Cat("no answer within ", absl::FormatDuration(options_.connect_timeout))
              : std::string(cause.message()));
  return absl::IsFailedPrecondition(cause) ? absl::FailedPreconditionError(message)
                                           : absl::UnavailableError(message);
}

absl::StatusOr<Dialer::Dialled> Dialer::Establish(const Context& ctx, Protocols protocols) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<SocketAddress> addresses, resolver_.Resolve(ctx));
  for (const SocketAddress& address : addresses) {
    if (options_.may_dial && !options_.may_dial(ToHostPort(address))) {
      return absl::PermissionDeniedError("address not allowed");
    }
  }
  KEELSON_ASSIGN_OR_RETURN(Descriptor socket, ConnectToAny(ctx, addresses, options_.connect_timeout,
                                                           options_.keep_alive));
  auto connection =
      std::make_unique<ClientConnection>(std::move(socket), options_.max_header_bytes);
  if (!tunnel_request_.empty()) KEELSON_RETURN_IF_ERROR(OpenTunnel(ctx, *connection));
  if (tls_.has_value()) KEELSON_RETURN_IF_ERROR(connection->StartTls(ctx, *tls_, protocols));
  if (!connection->channel().chose_http2()) return Dialled{.http1 = std::move(connection)};
  KEELSON_ASSIGN_OR_RETURN(auto shared, Http2Client::Start(ctx, std::move(connection), options_));
  return Dialled{.http2 = std::move(shared)};
}

absl::Status Dialer::OpenTunnel(const Context& ctx, ClientConnection& connection) const {
  std::string no_body;
  KEELSON_ASSIGN_OR_RETURN(const MessageHead head, connection.Exchange(ctx, tunnel_request_, "",
                                                                       /*bodiless=*/true, no_body));
  if (head.status / 100 == 2) return absl::OkStatus();
  return absl::UnavailableError(
      Cat("the proxy answered ", head.status, " ", ReasonPhrase(head.status)));
}

}  // namespace keelson::http
