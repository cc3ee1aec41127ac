// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/endpoint.h"

#include <algorithm>
#include <utility>

#include "apiserver/dialect.h"
#include "apiserver/proxying/forwarder.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {

namespace {

absl::Status CheckRoute(const rest::Route& route) {
  const GroupVersionKind& gvk = route.resource.gvk;
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(Cat("the route for ", Quote(gvk.ToString()), " ", why));
  };
  if (route.service == nullptr) return refuse("has no service");
  if (!IsPathSegment(gvk.version) || !IsPathSegment(route.resource.plural) ||
      !(gvk.group.empty() || IsPathSegment(gvk.group)) ||
      !(route.subresource.empty() || IsPathSegment(route.subresource))) {
    return refuse("needs a group, a version, a plural and a subresource that can be in a URL");
  }
  if (!route.table.columns.empty() && !route.table.cells) return refuse("has columns but no cells");
  if (route.converter && route.converter->is_remote() &&
      route.wire_kind().gvk != route.service->kind().gvk) {
    return refuse("has a remote converter, and so needs a service of its own version");
  }
  return CheckDialect(route);
}

}  // namespace

void AddImpliedProxyRoutes(std::vector<rest::Route>& routes) {
  for (std::size_t i = 0, count = routes.size(); i < count; ++i) {
    const rest::Route& own = routes[i];
    const auto is_its_proxy = [&own](const rest::Route& other) {
      return other.subresource == kProxySubresource && other.resource.gvr() == own.resource.gvr();
    };
    if (own.subresource.empty() && dynamic_cast<rest::Locator*>(own.service.get()) != nullptr &&
        std::ranges::none_of(routes, is_its_proxy)) {
      routes.push_back({.resource = own.resource,
                        .subresource = std::string(kProxySubresource),
                        .service = own.service,
                        .deprecation_warning = own.deprecation_warning,
                        .dialect = own.dialect});
    }
  }
}

absl::StatusOr<std::shared_ptr<const Endpoint>> MakeEndpoint(
    rest::Route route, const Scheme& server_scheme, std::shared_ptr<RouteMetrics> metrics) {
  KEELSON_RETURN_IF_ERROR(CheckRoute(route));
  std::vector<rest::Route> unserved = std::exchange(route.unserved_versions, {});
  auto endpoint = std::make_shared<Endpoint>(std::move(route), server_scheme);
  for (rest::Route& other : unserved) {
    KEELSON_ASSIGN_OR_RETURN(endpoint->unserved.emplace_back(),
                             MakeEndpoint(std::move(other), server_scheme, nullptr));
  }
  endpoint->metrics = std::move(metrics);
  return endpoint;
}

Endpoint::Endpoint(rest::Route source, const Scheme& server_scheme)
    : route(std::move(source)),
      scheme(route.scheme.value_or(server_scheme)),
      converter(route.converter.value_or(rest::Converter(scheme))) {
  rest::Service* service = route.service.get();
  const Kind& own = service->kind();
  admission_resource = (route.body || own.plural.empty() ? route.resource : own).group_resource();
  recorded_kind = &route.wire_kind();
  is_view = route.wire_kind().gvk != own.gvk;
  has_protobuf = route.protobuf && route.wire_kind().prototype != nullptr;
  // As for Kubernetes' custom resources, which have neither.
  takes_strategic_patch = has_protobuf;
  FitToDialect(*this);

  if (route.subresource == kProxySubresource) locator = dynamic_cast<rest::Locator*>(service);
  if (locator == nullptr && !route.subresource.empty()) {
    connector = dynamic_cast<rest::Connector*>(service);
  }
  if (locator != nullptr || upgrades()) {
    route.body = Kind{.gvk = route.resource.gvk};  // Only a name, for discovery and admission.
    route.body->gvk.kind = upgrades() ? std::string(connector->options_kind())
                                      : route.resource.gvk.kind + "ProxyOptions";
  }
  if (locator != nullptr || connector != nullptr) {
    forwarder = std::make_shared<Forwarder>();
    return;
  }
  getter = dynamic_cast<rest::Getter*>(service);
  creator = dynamic_cast<rest::Creator*>(service);
  updater = dynamic_cast<rest::Updater*>(service);
  deleter = dynamic_cast<rest::Deleter*>(service);
  if (!route.subresource.empty()) return;  // A subresource has no collection.
  lister = dynamic_cast<rest::Lister*>(service);
  watcher = dynamic_cast<rest::Watcher*>(service);
  collection_deleter = dynamic_cast<rest::CollectionDeleter*>(service);
}

bool Endpoint::Serves(Verb verb) const {
  switch (verb) {
    case Verb::kGet:
      return getter != nullptr || connector != nullptr;
    case Verb::kList:
      return lister != nullptr;
    case Verb::kWatch:
      return watcher != nullptr;
    case Verb::kCreate:
      return creator != nullptr || upgrades();
    case Verb::kUpdate:
      return updater != nullptr;
    case Verb::kPatch:
      return updater != nullptr && route.patch;
    case Verb::kDelete:
      return deleter != nullptr;
    case Verb::kDeleteCollection:
      return collection_deleter != nullptr;
    case Verb::kOther:
      break;
  }
  return false;
}

bool Endpoint::Takes(PatchType type) const {
  if (type == PatchType::kApply) return takes_apply;
  return type != PatchType::kStrategic || takes_strategic_patch;
}

std::vector<std::string_view> Endpoint::VerbNames() const {
  if (locator != nullptr) return {"create", "delete", "get", "patch", "update"};
  std::vector<std::string_view> names;
  for (const Verb verb : {Verb::kCreate, Verb::kDelete, Verb::kDeleteCollection, Verb::kGet,
                          Verb::kList, Verb::kPatch, Verb::kUpdate, Verb::kWatch}) {
    if (Serves(verb)) names.push_back(VerbName(verb));
  }
  auto next = names.begin();
  for (const std::string& verb : route.manners.verb_order) {
    const auto found = std::find(next, names.end(), verb);
    if (found != names.end()) std::rotate(next++, found, found + 1);
  }
  return names;
}

std::string Endpoint::Name() const {
  return Cat(route.resource.plural, route.subresource.empty() ? "" : "/", route.subresource);
}

absl::Status Endpoint::Prepare(const Context& ctx, std::span<const SharedObject> objects,
                               rest::Converter::Overlap overlap) const {
  if (!converter.is_remote()) return absl::OkStatus();
  return converter.Prepare(ctx, objects, route.service->kind().gvk, overlap);
}

SharedObject Endpoint::ToOwn(SharedObject object) const {
  if (!route.converter) return object;
  const GroupVersionKind& own = route.service->kind().gvk;
  if (object.gvk().kind != own.kind || object.gvk().group != own.group) return object;
  return converter.View(object, own);
}

SharedObject Endpoint::ToWire(SharedObject object) const {
  if (RespellStatus(route, object)) return object;
  object = ToOwn(std::move(object));
  if (!is_view || object.gvk() != route.service->kind().gvk) return object;
  return converter.View(object, route.wire_kind().gvk);
}

}  // namespace keelson::apiserver
