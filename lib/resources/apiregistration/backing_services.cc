// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/backing_services.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "resources/service/resolver.h"

namespace keelson::resources {
namespace {

// An APIService may name anything.
bool CouldExist(const ObjectKey& service) {
  return CheckDnsLabel(service.namespace_).empty() && CheckDnsLabel(service.name).empty();
}

LabelSelector SlicesOf(const std::string& service) {
  StringMap labels;
  labels["kubernetes.io/service-name"] = service;
  return LabelSelector::Equal(labels);
}

}  // namespace

BackingServices::BackingServices(const Catalog& catalog)
    : services_(catalog.Find<core::v1::Service>()),
      endpoints_(catalog.Find<core::v1::Endpoints>()),
      slices_(catalog.Find<discovery::v1::EndpointSlice>()),
      by_endpoints_(MakeEndpointResolver(catalog)) {}

absl::StatusOr<std::optional<Availability>> BackingServices::FindFault(
    const Context& ctx, const webhook::ServiceReference& reference) const {
  const ObjectKey& key = reference.service;
  const std::string subject = Cat("service/", key.name, " in ", Quote(key.namespace_));
  Availability absent{false, "ServiceNotFound", Cat(subject, " is not present")};
  if (!CouldExist(key)) return absent;
  const rest::Call call = SystemCall(ctx, key.namespace_, key.name);
  const absl::StatusOr<SharedObject> found = services_->Get(call, {.resource_version = "0"});
  if (IsNotFound(found.status())) return absent;
  KEELSON_RETURN_IF_ERROR(found.status());
  KEELSON_ASSIGN_OR_RETURN(const auto service, found->object());

  const core::v1::ServiceSpec& spec = service->As<core::v1::Service>().spec();
  if (spec.type() != "ClusterIP") return std::nullopt;
  const auto port = std::ranges::find(spec.ports(), reference.port, &core::v1::ServicePort::port);
  if (port == spec.ports().end()) {
    return Availability{false, "ServicePortError",
                        Cat(subject, " is not listening on port ", reference.port)};
  }
  if (by_endpoints_->Resolve(ctx, reference).ok()) return std::nullopt;
  KEELSON_ASSIGN_OR_RETURN(const bool has_endpoints, HasEndpoints(call));
  if (!has_endpoints) {
    return Availability{false, "EndpointsNotFound",
                        Cat("cannot find endpointslices for ", subject)};
  }
  return Availability{false, "MissingEndpoints",
                      Cat("endpointslices for ", subject, " have no addresses with port name ",
                          Quote(port->name()))};
}

absl::StatusOr<bool> BackingServices::HasEndpoints(const rest::Call& call) const {
  absl::Status found = endpoints_->Get(call, {.resource_version = "0"}).status();
  if (found.ok()) return true;
  if (!IsNotFound(found)) return found;
  KEELSON_ASSIGN_OR_RETURN(const rest::ListResult slices,
                           slices_->List(SystemCall(call.ctx, call.namespace_),
                                         {.labels = SlicesOf(call.name), .resource_version = "0"}));
  return !slices.items.empty();
}

absl::StatusOr<std::vector<std::unique_ptr<rest::Watch>>> BackingServices::Watch(
    const Context& ctx, const ObjectKey& service) const {
  std::vector<std::unique_ptr<rest::Watch>> watches;
  if (!CouldExist(service)) return watches;
  const rest::Call call = SystemCall(ctx, service.namespace_);
  const rest::WatchOptions named{
      .fields = FieldSelector({{.field = "metadata.name", .value = service.name}}),
      .send_initial_events = false};
  KEELSON_ASSIGN_OR_RETURN(watches.emplace_back(), services_->OpenWatch(call, named));
  KEELSON_ASSIGN_OR_RETURN(watches.emplace_back(), endpoints_->OpenWatch(call, named));
  KEELSON_ASSIGN_OR_RETURN(
      watches.emplace_back(),
      slices_->OpenWatch(call, {.labels = SlicesOf(service.name), .send_initial_events = false}));
  return watches;
}

}  // namespace keelson::resources
