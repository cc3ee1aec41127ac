// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/delegation.h"

#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "apiserver/replies/failure.h"
#include "apiserver/routing/route_table.h"
#include "base/strings.h"

namespace keelson::apiserver {
namespace {

// A server that tidied such a path would serve another than the one that was authorized.
bool IsAmbiguousPath(const RequestInfo& info) {
  const std::string& path = info.access.path;
  const std::size_t empty_segment = path.find("//");
  if (info.proxy_prefix_size == 0 ? empty_segment != std::string::npos
                                  : empty_segment < info.proxy_prefix_size) {
    return true;
  }
  for (const absl::string_view segment : absl::StrSplit(path, '/')) {
    if (segment == "." || segment == "..") return true;
  }
  return false;
}

}  // namespace

const Registration* FindDelegate(const Exchange& exchange) {
  const std::string& path = exchange.info.access.path;
  if (!exchange.table.has_delegates() || !path.starts_with("/apis/")) return nullptr;
  const std::vector<absl::string_view> parts = absl::StrSplit(path, absl::MaxSplits('/', 4));
  if (parts.size() < 4) return nullptr;
  const Registered* found =
      exchange.table.FindDelegate({std::string(parts[2]), std::string(parts[3])});
  return found != nullptr ? &found->registration : nullptr;
}

absl::StatusOr<http::Response> Delegate(Exchange& exchange, const Registration& delegate) {
  if (IsAmbiguousPath(exchange.info)) return NoSuchResourceError();
  if (!delegate.available) {
    exchange.withheld_cause = Cat("the server of ", delegate.name.ToString(), " is not available");
    return TextResponse(503, "service unavailable\n");
  }
  // The method and the target stay behind for the log.
  http::Request& request = exchange.request;
  request.headers.Remove("Authorization");
  http::Response response = delegate.handler->Handle(
      exchange.call.ctx, {.method = request.method,
                          .target = request.target,
                          .headers = request.headers,
                          .body = std::move(request.body),
                          .peer_address = request.peer_address,
                          .peer_certificate = request.peer_certificate,
                          .caller = std::make_shared<User>(exchange.call.user),
                          .crowded = request.crowded});
  if (response.status > 501 && response.headers.Get("Content-Type").starts_with("text/plain")) {
    exchange.withheld_cause = Abbreviate(response.body, 512);
  }
  return response;
}

}  // namespace keelson::apiserver
