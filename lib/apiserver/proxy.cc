// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "apiserver/failure.h"
#include "apiserver/forwarder.h"
#include "base/strings.h"
#include "http/escape.h"
#include "http/syntax.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {
namespace {

// The decoded path says where the prefix ends, and what follows is taken as it was sent.
ProxyUrl SplitProxyUrl(std::string_view target, const RequestInfo& info) {
  const std::string_view path = target.substr(0, target.find('?'));
  std::size_t end = 0;
  for (std::size_t i = 0; i < info.proxy_prefix_size; ++i) end += path[end] == '%' ? 3 : 1;
  ProxyUrl url{.path = std::string(path.substr(end)),
               .query = std::string(target.substr(path.size()))};
  http::AppendEscaped(url.prefix, info.access.path.substr(0, info.proxy_prefix_size), "/:");
  return url;
}

}  // namespace

absl::StatusOr<rest::Location> LocateBackend(Exchange& exchange) {
  const std::string& text = exchange.info.access.name;
  const std::optional<rest::ProxyId> id = rest::ProxyId::Parse(text);
  if (!id) {
    const std::string noun = absl::AsciiStrToLower(exchange.endpoint->route.resource.gvk.kind);
    return BadRequestError(Cat("invalid ", noun, " request ", Quote(text)));
  }
  exchange.call.name = id->name;
  return exchange.endpoint->locator->Locate(exchange.call, *id);
}

absl::StatusOr<http::Response> ServeProxy(Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  http::Request& request = exchange.request;
  const ProxyUrl url = SplitProxyUrl(request.target, info);
  const bool scope_fits = exchange.endpoint->route.resource.namespaced
                              ? !exchange.call.namespace_.empty()
                              : !info.in_namespace;
  if (!scope_fits || info.watch_prefix || url.path.starts_with('%')) return NoSuchResourceError();
  if (std::ranges::count(kProxyMethods, request.method) == 0) return NoSuchMethodError();

  KEELSON_ASSIGN_OR_RETURN(const rest::Location location, LocateBackend(exchange));
  // Without the slash, a page's relative links would lead out of the proxy.
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (url.path.empty() && reads && !http::AsksToUpgrade(request)) {
    return http::Response{.status = 301,
                          .headers = {{"Location", Cat(url.prefix, "/", url.query)}}};
  }
  return exchange.endpoint->forwarder->Forward(exchange.call.ctx, location, url, request);
}

}  // namespace keelson::apiserver
