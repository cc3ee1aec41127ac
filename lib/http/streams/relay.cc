// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/relay.h"

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "http/client/client_connection.h"
#include "http/streams/notifier.h"
#include "http/streams/relayed_streams.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

absl::StatusOr<std::unique_ptr<ClientConnection>> DialBackend(const Context& ctx,
                                                              const Relay::Backend& backend) {
  std::vector<SocketAddress> addresses;
  for (const HostPort& address : backend.addresses) {
    if (!IsIpAddress(address.host)) {
      return absl::InvalidArgumentError(Cat(Quote(address.host), " is no IP address"));
    }
    KEELSON_ASSIGN_OR_RETURN(const std::vector<SocketAddress> parsed, LookUp(address));
    addresses.push_back(parsed.front());
  }
  if (addresses.empty()) return absl::InvalidArgumentError("it has no address");
  const SocketTransportOptions usual;
  KEELSON_ASSIGN_OR_RETURN(Descriptor socket,
                           ConnectToAny(ctx, addresses, usual.connect_timeout, usual.keep_alive));
  auto connection = std::make_unique<ClientConnection>(std::move(socket), usual.max_header_bytes);
  if (backend.tls.has_value()) {
    KEELSON_ASSIGN_OR_RETURN(const TlsContext tls,
                             TlsContext::ForClient(*backend.tls, backend.name.host));
    KEELSON_RETURN_IF_ERROR(connection->StartTls(ctx, tls, Protocols::kHttp1));
  }
  return connection;
}

absl::StatusOr<Response> AskBackend(const Context& ctx, const Relay::Backend& backend,
                                    const Request& request,
                                    const std::shared_ptr<Notifier>& notifier) {
  KEELSON_ASSIGN_OR_RETURN(std::unique_ptr<ClientConnection> connection, DialBackend(ctx, backend));
  const bool head_only = request.method == "HEAD";
  Response response;
  KEELSON_ASSIGN_OR_RETURN(
      MessageHead head, connection->Exchange(ctx, RequestHead(request, "", backend.name.ToString()),
                                             request.body, head_only, response.body));
  const bool switched = head.status == 101;
  if (switched && !(AsksToUpgrade(request) && head.headers.Has("Upgrade"))) {
    return absl::UnavailableError("it switched to a protocol that was not asked for");
  }
  response.status = head.status;
  response.headers = std::move(head.headers);
  DropHopByHopHeaders(response.headers, switched);
  if (switched) {
    response.body = connection->TakeUnparsed();
    response.stream = RelayedTunnel(std::move(connection), notifier);
  } else if (head_only || !connection->response_done()) {  // A HEAD's stream carries the length.
    response.stream = RelayedBody(std::move(connection), notifier, head.content_length);
  }
  return response;
}

}  // namespace

Relay::Relay(std::size_t max_waiting)
    : max_waiting_(max_waiting), notifier_(std::make_shared<Notifier>()) {}

absl::StatusOr<Response> Relay::Send(const Context& ctx, const Backend& backend, Request request) {
  KEELSON_RETURN_IF_ERROR(CheckRequest(request));
  if (!AsksToUpgrade(request)) request.headers.Set("Connection", "close");
  request.headers.Remove("Expect");  // The body is here already.

  const absl::Cleanup leave = [this] { --waiting_; };
  if (++waiting_ > max_waiting_) {
    return absl::ResourceExhaustedError(
        Cat(max_waiting_, " proxied requests are waiting for their backends already"));
  }
  absl::StatusOr<Response> response = AskBackend(ctx, backend, request, notifier_);
  if (response.ok()) return response;
  return absl::Status(ctx.done() ? ctx.status().code() : absl::StatusCode::kUnavailable,
                      Cat(backend.name.ToString(), ": ", response.status().message()));
}

absl::StatusOr<std::vector<HostPort>> LookUpAddresses(const HostPort& where) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<SocketAddress> found, LookUp(where));
  std::vector<HostPort> addresses;
  addresses.reserve(found.size());
  for (const SocketAddress& address : found) addresses.push_back(ToHostPort(address));
  return addresses;
}

void DropHopByHopHeaders(Headers& headers, bool upgrades) {
  absl::flat_hash_set<std::string> dropped = {"connection",
                                              "keep-alive",
                                              "proxy-authenticate",
                                              "proxy-authorization",
                                              "proxy-connection",
                                              "te",
                                              "trailer",
                                              "transfer-encoding",
                                              "upgrade"};
  for (const std::string_view value : headers.GetAll("Connection")) {
    for (const absl::string_view name : absl::StrSplit(ToAbsl(value), ',')) {
      dropped.insert(absl::AsciiStrToLower(absl::StripAsciiWhitespace(name)));
    }
  }
  if (upgrades) dropped.erase("upgrade");
  Headers kept;
  for (const auto& [name, value] : headers) {
    if (!dropped.contains(absl::AsciiStrToLower(name))) kept.Add(name, value);
  }
  if (upgrades) kept.Add("Connection", "Upgrade");
  headers = std::move(kept);
}

}  // namespace keelson::http
