// SPDX-License-Identifier: Apache-2.0
#include "resources/catalog.h"

#include <utility>

#include "keelson/api/scheme.h"
#include "resources/service/resolver.h"

namespace keelson::resources {

absl::Status Catalog::Add(ResourceDefinition definition) {
  return assembly_.Add(std::move(definition), BuiltinScheme());
}

void Catalog::AddSubresource(const Kind& parent, std::string name,
                             std::shared_ptr<rest::Service> service, std::optional<Kind> body) {
  std::vector<std::string> ignored_fields;
  if (!body) ignored_fields = {"status"};
  assembly_.routes.push_back({.resource = parent,
                              .subresource = std::move(name),
                              .body = std::move(body),
                              .service = std::move(service),
                              .ignored_fields = std::move(ignored_fields)});
}

void Catalog::AddView(const Kind& stored, const Kind& view,
                      const std::map<std::string, std::string>& selector_fields) {
  std::vector<rest::Route>& routes = assembly_.routes;
  for (std::size_t i = 0, count = routes.size(); i < count; ++i) {
    if (routes[i].resource.gvk != stored.gvk || routes[i].body) continue;
    rest::Route route = routes[i];
    route.resource = view;
    route.selector_fields = selector_fields;
    routes.push_back(std::move(route));
  }
}

std::shared_ptr<Store> Catalog::Find(const GroupKind& kind) const {
  return assembly_.FindStore(kind).value_or(nullptr);
}

const std::shared_ptr<webhook::ServiceResolver>& Catalog::service_resolver() {
  if (service_resolver_ == nullptr) service_resolver_ = MakeEndpointResolver(*this);
  return service_resolver_;
}

}  // namespace keelson::resources
