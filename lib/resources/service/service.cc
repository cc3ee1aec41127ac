// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/service.h"

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/networking/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/address.h"
#include "keelson/server/resource.h"
#include "resources/cells.h"
#include "resources/networking/networking.h"
#include "resources/service/allocation.h"
#include "resources/service/spec.h"
#include "resources/service/upkeep.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::Service;

void PrepareService(Service& service, const Service* /*old*/) {
  if (!api::IsLoadBalancer(service.spec())) service.mutable_status()->clear_load_balancer();
}

void WarnOfIgnoredFields(const core::v1::ServiceSpec& spec, const rest::Call& call) {
  if (api::IsHeadless(spec)) {
    const auto ignored = [&](const char* name) {
      call.Warn(Cat("spec.", name, " is ignored for headless services"));
    };
    if (!spec.load_balancer_ip().empty()) ignored("loadBalancerIP");
    if (!spec.external_ips().empty()) ignored("externalIPs");
    if (spec.session_affinity() != "None") ignored("SessionAffinity");
  }
  if (api::IsExternalName(spec) && !spec.external_ips().empty()) {
    call.Warn("spec.externalIPs is ignored when spec.type is \"ExternalName\"");
  }
  if (!api::IsExternalName(spec) && !spec.external_name().empty()) {
    call.Warn("spec.externalName is ignored when spec.type is not \"ExternalName\"");
  }
}

void WarnOfService(const Service& service, const Service* /*old*/, const rest::Call& call) {
  if (service.metadata().annotations().contains("service.kubernetes.io/topology-aware-hints")) {
    call.Warn(
        "annotation service.kubernetes.io/topology-aware-hints is deprecated, please use "
        "service.kubernetes.io/topology-mode instead");
  }
  const core::v1::ServiceSpec& spec = service.spec();
  for (int i = 0; i < spec.cluster_ips_size() && !api::IsHeadless(spec); ++i) {
    WarnOfOddAddress(call, FieldPath("spec.clusterIPs") / i, spec.cluster_ips(i));
  }
  for (int i = 0; i < spec.external_ips_size(); ++i) {
    WarnOfOddAddress(call, FieldPath("spec.externalIPs") / i, spec.external_ips(i));
  }
  WarnOfOddAddress(call, "spec.loadBalancerIP", spec.load_balancer_ip());
  for (int i = 0; i < spec.load_balancer_source_ranges_size(); ++i) {
    WarnOfOddBlock(call, FieldPath("spec.loadBalancerSourceRanges") / i,
                   spec.load_balancer_source_ranges(i));
  }
  WarnOfIgnoredFields(spec, call);
}

Value ClusterIpCell(const Service& service) {
  return service.spec().cluster_ips().empty() ? "<none>" : service.spec().cluster_ips(0);
}

Value ExternalIpCell(const Service& service) {
  const core::v1::ServiceSpec& spec = service.spec();
  if (api::IsExternalName(spec)) return spec.external_name();
  std::vector<std::string> all = BalancerAddresses(service.status());
  all.insert(all.end(), spec.external_ips().begin(), spec.external_ips().end());
  if (all.empty()) return api::IsLoadBalancer(spec) ? "<pending>" : "<none>";
  return absl::StrJoin(all, ",");
}

Value ServicePortsCell(const Service& service) {
  std::string text;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    Append(text, text.empty() ? "" : ",", port.port());
    if (port.node_port() > 0) Append(text, ":", port.node_port());
    Append(text, "/", port.protocol());
  }
  return OrNone(std::move(text));
}

}  // namespace

ResourceDefinition DefineServices(bool allow_loopback) {
  const auto validate = [allow_loopback](const Service& now, const Service* old,
                                         const Field& root) {
    ValidateService(now, old, allow_loopback, root);
  };
  return Resource<Service>{
      .fields = {{"spec.clusterIP", [](const Service& s) { return s.spec().cluster_ip(); }},
                 {"spec.type", [](const Service& s) { return s.spec().type(); }}},
      .style = ResourceStyle::kBuiltin,
      .names = CheckDns1035Label,
      .stored_under = "services/specs",
      .create_on_update = true,
      .return_deleted = true,
      .write = {.prepare = PrepareService, .validate = validate, .warn = WarnOfService},
      .status = {.validate = ValidateServiceStatus, .warn = WarnOfBalancer<Service>},
      .table = {NameColumn(),
                {{"Type"}, [](const Service& s) { return s.spec().type(); }},
                {{"Cluster-IP"}, ClusterIpCell},
                {{"External-IP"}, ExternalIpCell},
                {{"Port(s)"}, ServicePortsCell},
                AgeColumn(),
                {Wide("Selector"),
                 [](const Service& s) { return FormatLabels(s.spec().selector()); }}},
  };
}

absl::Status AddServices(Catalog& catalog) {
  const BuiltinResourceOptions& options = catalog.options();
  KEELSON_ASSIGN_OR_RETURN(auto addresses,
                           ClusterIpAllocator::Create(options.service_cluster_ip_range));
  KEELSON_ASSIGN_OR_RETURN(auto ports, NodePortAllocator::Create(options.service_node_port_range));
  const auto allocation = std::make_shared<const ServiceAllocation>(ServiceAllocation{
      .addresses = {std::move(addresses), catalog.Find<networking::v1::IPAddress>(),
                    catalog.Find<networking::v1::ServiceCIDR>()},
      .ports = {std::move(ports), catalog.assembly().registry.options()},
      .logger = catalog.assembly().api.logger});

  ResourceDefinition definition = DefineServices(options.allow_loopback_backends);
  const char* const family = rules::FamilyOf(allocation->addresses.range().first());
  definition.strategy.storage.from_storage = [family](Object& object) {
    CompleteStoredSpec(*object.As<Service>().mutable_spec(), family);
    return absl::OkStatus();
  };
  definition.strategy.write.reserve = [allocation](const rest::Call& call, Object& object,
                                                   const Object* old, bool dry_run) {
    return allocation->Reserve(call.ctx, object.As<Service>(),
                               old != nullptr ? &old->As<Service>() : nullptr, dry_run);
  };
  definition.strategy.deletion.after = [allocation,
                                        endpoints = catalog.Find<core::v1::Endpoints>()](
                                           const rest::Call& call, const Object& object) {
    const ObjectKey key{object.metadata().namespace_(), object.metadata().name()};
    allocation->Release(key, Holdings::Of(object.As<Service>().spec()));
    const absl::Status deleted =
        endpoints->Delete(SystemCall(call.ctx, key.namespace_, key.name), {}).status();
    if (deleted.ok() || IsNotFound(deleted)) return;
    allocation->logger.Log(LogLevel::kWarning, "a deleted service's Endpoints remain",
                           {{"service", key.ToString()}, {"error", ToStd(deleted.message())}});
  };
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  AddServiceUpkeep(catalog, allocation);
  return absl::OkStatus();
}

}  // namespace keelson::resources
