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
    : resolver_(first_hop),
      connect_timeout_(options.connect_timeout),
      keep_alive_(options.keep_alive),
      max_head_bytes_(options.max_header_bytes),
      may_dial_(options.may_dial) {}

absl::StatusOr<std::unique_ptr<ClientConnection>> Dialer::Dial(const Context& ctx) {
  auto connection = Establish(ctx.WithTimeout(connect_timeout_));
  if (connection.ok()) return connection;
  KEELSON_RETURN_IF_ERROR(ctx.status());
  const absl::Status& cause = connection.status();
  const std::string message =
      Cat("cannot connect to ", route_, ": ",
          absl::IsDeadlineExceeded(cause)
              ? Cat("no answer within ", absl::FormatDuration(connect_timeout_))
              : std::string(cause.message()));
  return absl::IsFailedPrecondition(cause) ? absl::FailedPreconditionError(message)
                                           : absl::UnavailableError(message);
}

absl::StatusOr<std::unique_ptr<ClientConnection>> Dialer::Establish(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<SocketAddress> addresses, resolver_.Resolve(ctx));
  for (const SocketAddress& address : addresses) {
    if (may_dial_ && !may_dial_(ToHostPort(address))) {
      return absl::PermissionDeniedError("address not allowed");
    }
  }
  KEELSON_ASSIGN_OR_RETURN(Descriptor socket,
                           ConnectToAny(ctx, addresses, connect_timeout_, keep_alive_));
  auto connection = std::make_unique<ClientConnection>(std::move(socket), max_head_bytes_);
  if (!tunnel_request_.empty()) KEELSON_RETURN_IF_ERROR(OpenTunnel(ctx, *connection));
  if (tls_.has_value()) KEELSON_RETURN_IF_ERROR(connection->StartTls(ctx, *tls_));
  return connection;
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
