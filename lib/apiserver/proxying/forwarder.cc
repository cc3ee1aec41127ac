// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxying/forwarder.h"

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "apiserver/proxying/proxy_links.h"
#include "apiserver/proxying/proxy_target.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"
#include "keelson/meta/errors.h"

namespace keelson::apiserver {
namespace {

bool IsCredentialHeader(const std::string& name) {
  return absl::EqualsIgnoreCase(name, "Authorization") ||
         absl::StartsWithIgnoreCase(name, "Impersonate-") ||
         absl::StartsWithIgnoreCase(name, "X-Remote-");
}

// A browser cannot set headers on a WebSocket, so it sends its token as a subprotocol.
std::string WithoutBearerProtocol(const std::string& protocols) {
  std::vector<absl::string_view> kept;
  for (absl::string_view protocol : absl::StrSplit(protocols, ',')) {
    protocol = absl::StripAsciiWhitespace(protocol);
    if (!absl::StartsWithIgnoreCase(protocol, "base64url.bearer.authorization.k8s.io.")) {
      kept.push_back(protocol);
    }
  }
  return absl::StrJoin(kept, ", ");
}

http::Headers WithoutCredentials(const http::Headers& headers) {
  http::Headers kept;
  for (const auto& [name, value] : headers) {
    if (absl::EqualsIgnoreCase(name, "Sec-WebSocket-Protocol")) {
      const std::string protocols = WithoutBearerProtocol(value);
      if (!protocols.empty()) kept.Add(name, protocols);
    } else if (!IsCredentialHeader(name)) {
      kept.Add(name, value);
    }
  }
  return kept;
}

void AddForwardedHeaders(const http::Request& request, std::string_view uri,
                         http::Headers& headers) {
  headers.Set("X-Forwarded-Uri", uri);
  if (request.headers.Has("Host")) headers.Set("X-Forwarded-Host", request.headers.Get("Host"));
  // Nothing else tells a handler that its transport has TLS.
  if (request.peer_certificate.has_value()) headers.Set("X-Forwarded-Proto", "https");
  if (const auto peer = http::HostPort::Parse(request.peer_address); peer.ok()) {
    std::string chain;
    for (const std::string_view hop : headers.GetAll("X-Forwarded-For")) Append(chain, hop, ", ");
    headers.Set("X-Forwarded-For", chain + peer->host);
  }
}

absl::Status RelayError(const absl::Status& cause) {
  const std::string_view message = ToStd(cause.message());
  if (absl::IsInvalidArgument(cause)) return BadRequestError(message);
  if (absl::IsResourceExhausted(cause)) return TooManyRequestsError(message, 1);
  return UnreachableError(cause);
}

}  // namespace

http::Request BackendRequest(const ProxyUrl& url, http::Request& request) {
  const std::string path = url.path.empty() ? "/" : url.path;
  http::Headers headers = WithoutCredentials(request.headers);
  http::DropHopByHopHeaders(headers, http::AsksToUpgrade(request));
  AddForwardedHeaders(request, url.prefix + path, headers);
  // The links of a compressed page could not be rewritten.
  if (headers.Get("Accept").find("text/html") != std::string_view::npos) {
    headers.Set("Accept-Encoding", "identity");
  }
  return {.method = request.method,
          .target = path + url.query,
          .headers = std::move(headers),
          .body = std::move(request.body)};
}

absl::StatusOr<http::Response> Forwarder::Forward(const Context& ctx,
                                                  const rest::Location& location,
                                                  const ProxyUrl& url, http::Request& request) {
  if (location.handler != nullptr) return Send(ctx, location, BackendRequest(url, request));
  KEELSON_ASSIGN_OR_RETURN(const http::Relay::Backend backend, ResolveLocation(location));
  KEELSON_ASSIGN_OR_RETURN(http::Response response,
                           Send(ctx, backend, BackendRequest(url, request)));
  RewriteLinks({.prefix = url.prefix,
                .backend_host = backend.name.ToString(),
                .proxy_host = std::string(request.headers.Get("Host"))},
               response);
  return response;
}

absl::StatusOr<http::Response> Forwarder::Send(const Context& ctx, const rest::Location& location,
                                               http::Request request) {
  if (location.handler != nullptr) return location.handler->Handle(ctx, std::move(request));
  KEELSON_ASSIGN_OR_RETURN(const http::Relay::Backend backend, ResolveLocation(location));
  return Send(ctx, backend, std::move(request));
}

absl::StatusOr<http::Response> Forwarder::Send(const Context& ctx,
                                               const http::Relay::Backend& backend,
                                               http::Request request) {
  absl::StatusOr<http::Response> response = relay_.Send(ctx, backend, std::move(request));
  if (!response.ok()) return RelayError(response.status());
  // A backend must not open the API server's origin to other sites.
  for (const char* allowed : {"Credentials", "Headers", "Methods", "Origin"}) {
    response->headers.Remove(Cat("Access-Control-Allow-", allowed));
  }
  return response;
}

}  // namespace keelson::apiserver
