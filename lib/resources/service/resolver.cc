// SPDX-License-Identifier: Apache-2.0
#include "resources/service/resolver.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::resources {
namespace {

// Goes straight to an endpoint, as kube-apiserver does with --enable-aggregator-routing: nothing
// says that cluster IPs are routed on the server's machine.
class EndpointResolver final : public webhook::ServiceResolver {
 public:
  explicit EndpointResolver(const Catalog& catalog)
      : services_(catalog.Find<core::v1::Service>()),
        endpoints_(catalog.Find<core::v1::Endpoints>()),
        slices_(catalog.Find<discovery::v1::EndpointSlice>()),
        allow_loopback_(catalog.options().allow_loopback_backends),
        allow_loopback_names_(allow_loopback_ || catalog.options().allow_loopback_external_names) {}

  absl::StatusOr<webhook::Destination> Resolve(
      const Context& ctx, const webhook::ServiceReference& reference) override {
    const ObjectKey& key = reference.service;
    const rest::Call call = SystemCall(ctx, key.namespace_, key.name);
    const absl::StatusOr<SharedObject> found = services_->Get(call, {.resource_version = "0"});
    if (IsNotFound(found.status())) {
      return absl::UnavailableError(Cat("service ", Quote(key.name), " not found"));
    }
    KEELSON_RETURN_IF_ERROR(found.status());
    KEELSON_ASSIGN_OR_RETURN(const auto service, found->object());
    const core::v1::ServiceSpec& spec = service->As<core::v1::Service>().spec();
    if (spec.type() == "ExternalName") {
      webhook::Destination named = At(spec.external_name(), reference.port);
      named.allow_loopback = allow_loopback_names_;
      return named;
    }

    const auto port = std::ranges::find(spec.ports(), reference.port, &core::v1::ServicePort::port);
    if (port == spec.ports().end()) {
      return absl::UnavailableError(
          Cat("no service port ", reference.port, " found for service ", Quote(key.name)));
    }
    KEELSON_ASSIGN_OR_RETURN(Backends ready, InEndpoints(call, port->name()));
    if (ready.empty()) {
      KEELSON_ASSIGN_OR_RETURN(ready, InSlices(call, port->name()));
    }
    if (ready.empty()) {
      return absl::UnavailableError(Cat("no endpoints available for service ", Quote(key.name)));
    }
    return std::move(ready[RandomBelow(ready.size())]);
  }

 private:
  using Backends = std::vector<webhook::Destination>;

  webhook::Destination At(const std::string& host, int port) const {
    return {.address = {host, static_cast<std::uint16_t>(port)}, .allow_loopback = allow_loopback_};
  }

  absl::StatusOr<Backends> InEndpoints(const rest::Call& call, const std::string& port_name) const {
    Backends ready;
    const absl::StatusOr<SharedObject> found = endpoints_->Get(call, {.resource_version = "0"});
    if (IsNotFound(found.status())) return ready;
    KEELSON_RETURN_IF_ERROR(found.status());
    KEELSON_ASSIGN_OR_RETURN(const auto endpoints, found->object());
    for (const auto& subset : endpoints->As<core::v1::Endpoints>().subsets()) {
      for (const auto& port : subset.ports()) {
        if (port.name() != port_name) continue;
        for (const auto& address : subset.addresses()) {
          ready.push_back(At(address.ip(), port.port()));
        }
      }
    }
    return ready;
  }

  absl::StatusOr<Backends> InSlices(const rest::Call& call, const std::string& port_name) const {
    StringMap labels;
    labels["kubernetes.io/service-name"] = call.name;
    KEELSON_ASSIGN_OR_RETURN(
        const rest::ListResult list,
        slices_->List(SystemCall(call.ctx, call.namespace_),
                      {.labels = LabelSelector::Equal(labels), .resource_version = "0"}));
    Backends ready;
    for (const SharedObject& item : list.items) {
      KEELSON_ASSIGN_OR_RETURN(const auto object, item.object());
      const auto& slice = object->As<discovery::v1::EndpointSlice>();
      const auto port =
          std::ranges::find(slice.ports(), port_name, &discovery::v1::EndpointPort::name);
      if (port == slice.ports().end() || !port->has_port()) continue;
      for (const auto& endpoint : slice.endpoints()) {
        const bool unready = endpoint.conditions().has_ready() && !endpoint.conditions().ready();
        if (unready || endpoint.addresses().empty()) continue;
        ready.push_back(At(endpoint.addresses(0), port->port()));
      }
    }
    return ready;
  }

  const std::shared_ptr<Store> services_;
  const std::shared_ptr<Store> endpoints_;
  const std::shared_ptr<Store> slices_;
  const bool allow_loopback_;
  const bool allow_loopback_names_;
};

}  // namespace

std::shared_ptr<webhook::ServiceResolver> MakeEndpointResolver(const Catalog& catalog) {
  return std::make_shared<EndpointResolver>(catalog);
}

}  // namespace keelson::resources
