// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/path_request.h"

#include <optional>
#include <string>
#include <utility>

#include "apiserver/discovery/discovery.h"
#include "apiserver/discovery/openapi.h"
#include "apiserver/discovery/openapi_v2.h"
#include "apiserver/monitoring/health.h"
#include "apiserver/replies/failure.h"
#include "apiserver/replies/reply.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/metrics.h"
#include "keelson/meta/v1/discovery.pb.h"

namespace keelson::apiserver {
namespace {

constexpr Offer kJsonOnly = {.yaml = false, .protobuf = false};

// The representation for a path that can only be read.
absl::StatusOr<Representation> NegotiateRead(const Exchange& exchange, const Offer& offer) {
  if (exchange.request.method != "GET") return NoSuchMethodError();
  return Negotiate(exchange.request.headers, exchange.info.query, offer);
}

// `kind` gives the document's protobuf form.
absl::StatusOr<http::Response> DiscoveryReply(const Representation& representation,
                                              const Kind& kind, std::string_view json) {
  if (representation.format != Format::kProtobuf) return JsonReply(representation, json);
  KEELSON_ASSIGN_OR_RETURN(const Object object, Decode(json, Format::kJson, kind));
  http::Response response;
  response.headers.Add("Content-Type", MediaType(Format::kProtobuf));
  KEELSON_ASSIGN_OR_RETURN(response.body, Encode(object, Format::kProtobuf));
  return response;
}

absl::StatusOr<http::Response> ServePlainJson(const Exchange& exchange, const Value& value) {
  if (exchange.request.method != "GET") return NoSuchMethodError();
  // Clients ask for these with whichever Accept header they use for objects.
  return JsonReply(NegotiateRead(exchange, kJsonOnly).value_or(Representation()), ToJson(value));
}

absl::StatusOr<http::Response> ServeAggregated(const Exchange& exchange, const RouteTable& table,
                                               const Representation& representation, bool core) {
  const RouteTable::Documents& documents = table.documents();
  const Document& document =
      (core ? documents.aggregated_core : documents.aggregated_groups).Get([&] {
        return AggregatedDiscovery(table, core);
      });
  KEELSON_ASSIGN_OR_RETURN(http::Response response,
                           CacheableReply(exchange.request, representation, document));
  response.headers.Set("Content-Type", Cat(MediaType(representation.format),
                                           ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"));
  response.headers.Add("Cache-Control", "public");
  return response;
}

absl::StatusOr<http::Response> ServeDiscoveryRoot(const Exchange& exchange, const RouteTable& table,
                                                  bool core) {
  KEELSON_ASSIGN_OR_RETURN(const Representation representation,
                           NegotiateRead(exchange, {.aggregated_discovery = true}));
  if (representation.shape == Shape::kAggregatedDiscovery) {
    return ServeAggregated(exchange, table, representation, core);
  }
  if (core) {
    return DiscoveryReply(representation, KindOf<meta::v1::APIVersions>(),
                          ToJson(CoreVersions(table, exchange.request.headers.Get("Host"))));
  }
  return DiscoveryReply(representation, KindOf<meta::v1::APIGroupList>(),
                        table.documents().groups.Get([&] { return GroupList(table); }).bytes);
}

// Splits "/api/VERSION" or "/apis/GROUP/VERSION". Whatever is missing is empty.
std::optional<GroupVersion> ParseVersionPath(std::string_view path) {
  constexpr std::string_view kCore = "/api/";
  constexpr std::string_view kGroups = "/apis/";
  if (path.starts_with(kCore)) return GroupVersion{"", std::string(path.substr(kCore.size()))};
  if (!path.starts_with(kGroups)) return std::nullopt;
  path.remove_prefix(kGroups.size());
  const std::size_t slash = path.find('/');
  if (slash == 0) return std::nullopt;
  if (slash == std::string_view::npos) return GroupVersion{std::string(path), ""};
  return GroupVersion{std::string(path.substr(0, slash)), std::string(path.substr(slash + 1))};
}

absl::StatusOr<http::Response> ServeGroupOrVersion(const Exchange& exchange,
                                                   const RouteTable& table,
                                                   const GroupVersion& name) {
  const ListedGroup group = ListGroup(table, name.group);
  if (group.versions.empty() && !name.group.empty()) return PageNotFound();
  const VersionRoutes* version = table.FindVersion(name.group, name.version);
  const bool whole_group = !name.group.empty() && name.version.empty();
  if (version == nullptr && !whole_group) return NoSuchResourceError();

  KEELSON_ASSIGN_OR_RETURN(const Representation representation, NegotiateRead(exchange, Offer()));
  if (version == nullptr) {
    return DiscoveryReply(representation, KindOf<meta::v1::APIGroup>(),
                          ToJson(GroupDescription(group)));
  }
  return DiscoveryReply(representation, KindOf<meta::v1::APIResourceList>(),
                        version->discovery.Get([&] { return ResourceList(*version); }).bytes);
}

// `path` is what follows the root.
absl::StatusOr<http::Response> ServeOpenApi(const Exchange& exchange, const RouteTable& table,
                                            std::string_view path) {
  KEELSON_RETURN_IF_ERROR(NegotiateRead(exchange, kJsonOnly).status());
  if (path.empty()) return CacheableReply(exchange.request, {}, OpenApiIndex(table));
  const GroupVersion name = ParseVersionPath(path).value_or(GroupVersion());
  const Document* document = OpenApiDocument(table, name);
  if (document == nullptr) return PageNotFound();

  const std::string_view hash = exchange.info.query.Text("hash");
  if (!hash.empty() && hash != document->hash) {
    return http::Response{.status = 301, .headers = {{"Location", OpenApiUrl(name, *document)}}};
  }
  KEELSON_ASSIGN_OR_RETURN(http::Response response,
                           CacheableReply(exchange.request, {}, *document));
  if (!hash.empty()) response.headers.Add("Cache-Control", "public, immutable, max-age=31536000");
  return response;
}

absl::StatusOr<http::Response> ServeOpenApiV2(const Exchange& exchange, const RouteTable& table) {
  const http::Request& request = exchange.request;
  const bool protobuf = request.headers.HasToken("Accept", kOpenApiV2Protobuf) ||
                        request.headers.HasToken("Accept", kOpenApiV2ProtobufAlias);
  if (request.method != "GET") return NoSuchMethodError();
  if (!protobuf) KEELSON_RETURN_IF_ERROR(NegotiateRead(exchange, kJsonOnly).status());
  KEELSON_ASSIGN_OR_RETURN(
      http::Response response,
      CacheableReply(request, {.format = protobuf ? Format::kProtobuf : Format::kJson},
                     OpenApiV2Document(table, protobuf)));
  if (protobuf) response.headers.Set("Content-Type", kOpenApiV2Protobuf);
  return response;
}

http::Response ServeMount(const Exchange& exchange, http::Handler& handler) {
  // The method and the target stay behind for the log.
  http::Request& request = exchange.request;
  request.headers.Remove("Authorization");
  return handler.Handle(exchange.call.ctx, {.method = request.method,
                                            .target = request.target,
                                            .headers = request.headers,
                                            .body = std::move(request.body),
                                            .peer_address = request.peer_address,
                                            .peer_certificate = request.peer_certificate,
                                            .caller = request.caller,
                                            .crowded = request.crowded});
}

absl::StatusOr<http::Response> ServeMetrics(const Exchange& exchange) {
  if (exchange.request.method != "GET") return NoSuchMethodError();
  return ServeMount(exchange, *http::MakeMetricsHandler(exchange.options.metrics));
}

}  // namespace

absl::StatusOr<http::Response> ServePath(Exchange& exchange) {
  const RouteTable& table = exchange.table;
  std::string_view path = exchange.info.access.path;
  if (http::Handler* handler = table.FindMount(path)) return ServeMount(exchange, *handler);
  if (path.ends_with('/')) path.remove_suffix(1);

  if (path.empty()) return ServePlainJson(exchange, RootPaths(table));
  if (path == "/version") return ServePlainJson(exchange, VersionInfo());
  if (path == "/metrics") return ServeMetrics(exchange);
  if (path == "/api" || path == "/apis") return ServeDiscoveryRoot(exchange, table, path == "/api");
  if (const std::optional<GroupVersion> name = ParseVersionPath(path)) {
    return ServeGroupOrVersion(exchange, table, *name);
  }
  if (path == "/openapi/v2") return ServeOpenApiV2(exchange, table);
  if (path.starts_with(kOpenApiRoot)) {
    return ServeOpenApi(exchange, table, path.substr(kOpenApiRoot.size()));
  }
  if (std::optional<http::Response> health = ServeHealth(exchange, path)) return *std::move(health);
  return PageNotFound();
}

}  // namespace keelson::apiserver
