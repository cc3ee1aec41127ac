// SPDX-License-Identifier: Apache-2.0
#include "apiserver/proxying/proxy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "apiserver/admission/phases.h"
#include "apiserver/proxying/forwarder.h"
#include "apiserver/replies/failure.h"
#include "apiserver/routing/route_table.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/escape.h"
#include "keelson/http/syntax.h"
#include "keelson/http/url.h"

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

// Whether the endpoint has a URL of this form, for any method.
bool HasProxyUrl(const Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  if (info.proxy_form == ProxyForm::kNone || info.watch_prefix) return false;
  return exchange.endpoint->route.resource.namespaced ? !exchange.call.namespace_.empty()
                                                      : !info.in_namespace;
}

// A link has a query of its own, so its namespace must be in its path.
std::string LinkPrefix(const Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  const std::string& namespace_name = exchange.call.namespace_;
  const std::string path =
      Cat(info.routes->Path(), "/proxy", namespace_name.empty() ? "" : "/namespaces/",
          namespace_name, "/", info.resource_in_url().resource, "/", info.access.name);
  std::string prefix;
  http::AppendEscaped(prefix, path, "/:");
  return prefix;
}

http::Response RedirectTo(const rest::Location& location) {
  // A host may be any text, such as a Node's address, and must not pass for more than a host.
  std::string host;
  http::AppendEscaped(host, location.host, ":");
  std::string authority = http::HostPort{std::move(host), location.port}.ToString();
  if (location.port == 0) authority.resize(authority.rfind(':'));
  return {.status = 307,
          .headers = {{"Location", Cat(location.tls ? "https://" : "http://", authority)}}};
}

// Admission may refuse the connection, or give it another path.
absl::Status AdmitProxying(const Exchange& exchange, ProxyUrl& url) {
  std::string asked;
  http::AppendUnescaped(asked, url.path);
  Value options = Value::Map();
  if (!asked.empty()) options.Ensure("path") = asked;
  KEELSON_RETURN_IF_ERROR(AdmitConnection(exchange, options));
  const std::string& admitted = options["path"].as_string();
  if (admitted == asked) return absl::OkStatus();
  url.path = admitted.starts_with('/') ? "" : "/";
  http::AppendEscaped(url.path, admitted, "/");
  return absl::OkStatus();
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
  ProxyUrl url = SplitProxyUrl(request.target, info);
  if (!HasProxyUrl(exchange) || url.path.starts_with('%')) return NoSuchResourceError();
  const bool redirects = info.proxy_form == ProxyForm::kRedirect;
  if (redirects ? request.method != "GET"
                : std::ranges::count(kProxyMethods, request.method) == 0) {
    return NoSuchMethodError();
  }

  KEELSON_RETURN_IF_ERROR(AdmitProxying(exchange, url));
  KEELSON_ASSIGN_OR_RETURN(const rest::Location location, LocateBackend(exchange));
  if (redirects) return RedirectTo(location);
  // Without the slash, a page's relative links would lead out of the proxy.
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (url.path.empty() && reads && !http::AsksToUpgrade(request)) {
    return http::Response{.status = 301,
                          .headers = {{"Location", Cat(url.prefix, "/", url.query)}}};
  }
  if (info.proxy_form == ProxyForm::kPrefix) url.prefix = LinkPrefix(exchange);
  return exchange.endpoint->forwarder->Forward(exchange.call.ctx, location, url, request);
}

}  // namespace keelson::apiserver
