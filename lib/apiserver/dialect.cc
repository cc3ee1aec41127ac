// SPDX-License-Identifier: Apache-2.0
#include "apiserver/dialect.h"

#include <utility>

#include "apiserver/routing/route_table.h"
#include "apiserver/routing/segments.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/rest/dialect.h"

namespace keelson::apiserver {
namespace {

// All the routes of a version have the same one. Null for most, and for no version.
const rest::Dialect* DialectOf(const VersionRoutes* version) {
  return version != nullptr ? version->endpoints.front()->route.dialect.get() : nullptr;
}

bool HasDialects(const GroupRoutes* group) {
  if (group == nullptr) return false;
  for (const auto& version : group->versions) {
    if (DialectOf(version.get()) != nullptr) return true;
  }
  return false;
}

// `own` is the resource's endpoint, or null.
absl::Status ParseNamespaceParameter(std::string_view method, const Endpoint* own,
                                     RequestInfo& info) {
  Access& access = info.access;
  if (own != nullptr && !own->route.resource.namespaced) {
    // A rule for one namespace must not come to cover what lies in none.
    if (access.resource.resource == "namespaces") access.namespace_ = access.name;
    return absl::OkStatus();
  }
  access.namespace_ = info.query.Text("namespace");
  if (access.namespace_.empty() && (info.named || method == "POST")) access.namespace_ = "default";
  info.in_namespace = !access.namespace_.empty();
  if (!info.in_namespace || IsPathSegment(access.namespace_)) return absl::OkStatus();
  return BadRequestError(Cat("the namespace ", Quote(Abbreviate(access.namespace_)),
                             " is invalid: it may not be '.' or '..', or contain '/' or '%'"));
}

Object StatusIn(const rest::Dialect* dialect, meta::v1::Status status) {
  if (dialect == nullptr || !dialect->write_status) return status;
  return dialect->write_status(status);
}

}  // namespace

absl::Status CheckDialect(const rest::Route& route) {
  if (route.dialect == nullptr || route.wire_kind().prototype != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat("the route for ", Quote(route.resource.gvk.ToString()),
                                        " has a dialect, and so needs a message type"));
}

absl::Status CheckSameDialect(const Endpoint& added, const Endpoint& served) {
  if (added.route.dialect == served.route.dialect) return absl::OkStatus();
  return absl::InvalidArgumentError(Cat(added.Name(), " needs the same dialect as the rest of ",
                                        added.route.resource.gvk.api_version()));
}

void FitToDialect(Endpoint& endpoint) {
  if (endpoint.route.dialect == nullptr) return;
  endpoint.advertised = false;
  endpoint.has_protobuf = false;
  endpoint.takes_strategic_patch = true;
  endpoint.takes_apply = false;
  endpoint.recorded_kind = &endpoint.route.service->kind();
}

bool ParsePrefixedProxy(Segments path, RequestInfo& info) {
  const rest::Dialect* dialect = DialectOf(info.routes);
  if (dialect == nullptr || !dialect->proxy_prefixes) return false;
  const std::string_view prefix = path.Take();
  if ((prefix != "proxy" && prefix != "redirect") || path.Peek().empty()) return false;
  Access& access = info.access;
  info.proxy_form = prefix == "proxy" ? ProxyForm::kPrefix : ProxyForm::kRedirect;
  ParseNamespace(path, info);
  access.resource.resource = path.Take();
  access.subresource = kProxySubresource;
  const std::string_view id = path.Take();
  access.name = id;
  info.named = true;
  info.proxy_prefix_size = id.data() + id.size() - access.path.data();
  info.unroutable = id.empty() || (info.proxy_form == ProxyForm::kRedirect && !path.done());
  return true;
}

bool HasNamespaceInPath(const RequestInfo& info) {
  const rest::Dialect* dialect = DialectOf(info.routes);
  return dialect == nullptr || !dialect->namespace_in_query;
}

absl::Status TranslateRequest(std::string_view method, RequestInfo& info) {
  const rest::Dialect* dialect = DialectOf(info.routes);
  if (dialect == nullptr) return absl::OkStatus();
  const auto own = info.routes->Find(info.access.resource.resource, "");
  if (own == nullptr) {
    info.unroutable = true;
  } else if (const Kind& kind = own->route.service->kind(); !kind.plural.empty()) {
    info.alias = std::exchange(info.access.resource, kind.gvr());
  }
  if (dialect->proxy_prefixes && (info.proxy_form == ProxyForm::kSubresource || info.unroutable)) {
    info.proxy_form = ProxyForm::kNone;
  }
  if (!dialect->namespace_in_query || info.in_namespace) return absl::OkStatus();
  return ParseNamespaceParameter(method, own.get(), info);
}

absl::StatusOr<LabelSelector> LabelsInQuery(const RequestInfo& info) {
  const rest::Dialect* dialect = DialectOf(info.routes);
  if (dialect == nullptr) return LabelSelector::Parse(info.query.Text("labelSelector"));
  return LabelSelector::Parse(info.query.Text(dialect->labels_parameter));
}

absl::StatusOr<FieldSelector> FieldsInQuery(const RequestInfo& info) {
  const rest::Dialect* dialect = DialectOf(info.routes);
  if (dialect == nullptr) return FieldSelector::Parse(info.query.Text("fieldSelector"));
  absl::StatusOr<FieldSelector> sent =
      FieldSelector::Parse(info.query.Text(dialect->fields_parameter));
  const auto own = info.routes->Find(info.resource_in_url().resource, "");
  if (!sent.ok() || own == nullptr || !dialect->read_fields) return sent;
  return dialect->read_fields(own->route.service->kind(), *sent);
}

SpelledBody::SpelledBody(const rest::Route& route, const Kind& kind, std::string_view bytes,
                         Format format)
    : sent_(bytes), format_(format) {
  if (route.dialect == nullptr || !route.dialect->respell || format == Format::kProtobuf) return;
  absl::StatusOr<Value> tree = format == Format::kJson ? ParseJson(bytes) : ParseYaml(bytes);
  if (!tree.ok()) return;
  if (tree->is_map()) route.dialect->respell(kind, *tree);
  respelled_ = ToJson(*tree);
}

void Respell(const rest::Route& route, Value& body) {
  if (route.dialect == nullptr || !route.dialect->respell || !body.is_map()) return;
  route.dialect->respell(route.wire_kind(), body);
}

const Endpoint& BodyEndpoint(const Exchange& exchange, Format format) {
  const Endpoint& own = *exchange.endpoint;
  const GroupVersionKind& expected = own.route.wire_kind().gvk;
  if (format == Format::kProtobuf || !HasDialects(exchange.table.FindGroup(expected.group))) {
    return own;
  }
  const SpelledBody body(own.route, own.route.wire_kind(), exchange.request.body, format);
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body.bytes(), body.format());
  if (!claimed.ok() || claimed->group != expected.group || claimed->version == expected.version) {
    return own;
  }
  const VersionRoutes* version = exchange.table.FindVersion(claimed->group, claimed->version);
  if (version == nullptr || (DialectOf(version) == nullptr && own.route.dialect == nullptr)) {
    return own;
  }
  for (const auto& other : version->endpoints) {
    if (other->admission_resource == own.admission_resource &&
        other->route.subresource == own.route.subresource &&
        other->route.service->kind().gvk == own.route.service->kind().gvk) {
      return *other;
    }
  }
  return own;
}

Offer OfferIn(const VersionRoutes* version, const Offer& offer) {
  if (DialectOf(version) == nullptr) return offer;
  return {.yaml = false, .protobuf = false, .stream = offer.stream};
}

Object SpelledStatus(const VersionRoutes* version, meta::v1::Status status) {
  return StatusIn(DialectOf(version), std::move(status));
}

bool RespellStatus(const rest::Route& route, SharedObject& reply) {
  if (route.dialect == nullptr || reply.gvk() != KindOf<meta::v1::Status>().gvk) return false;
  // One that cannot be read stays, and encoding it fails likewise.
  if (const auto status = reply.object(); status.ok()) {
    reply = SharedObject(StatusIn(route.dialect.get(), (*status)->As<meta::v1::Status>()));
  }
  return true;
}

std::string ListHead(const Exchange& exchange, const meta::v1::ListMeta& metadata) {
  const rest::Route& route = exchange.endpoint->route;
  if (route.dialect == nullptr || !route.dialect->write_list) return {};
  const Kind& item = route.wire_kind();
  const Value list_kind = item.list_kind.empty() ? item.gvk.kind + "List" : item.list_kind;
  std::string head = Cat(R"({"kind":)", ToJson(list_kind), R"(,"apiVersion":)",
                         ToJson(Value(item.gvk.api_version())), ",");
  for (const auto& [key, value] :
       route.dialect->write_list(route.resource, exchange.call.namespace_, metadata)) {
    Append(head, ToJson(Value(key)), ":", ToJson(value), ",");
  }
  return head;
}

}  // namespace keelson::apiserver
