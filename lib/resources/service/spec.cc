// SPDX-License-Identifier: Apache-2.0
#include "resources/service/spec.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "base/strings.h"
#include "keelson/api/core/service.h"
#include "keelson/rules/address.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ServiceSpec;

std::set<int> NodePortsOf(const ServiceSpec& spec) {
  std::set<int> ports;
  for (const core::v1::ServicePort& port : spec.ports()) {
    if (port.node_port() != 0) ports.insert(port.node_port());
  }
  return ports;
}

// A port keeps the node port that it had under its name, unless another has asked for that.
void KeepNodePorts(ServiceSpec& spec, const ServiceSpec& old) {
  const std::set<int> requested = NodePortsOf(spec);
  std::map<std::string_view, int> before;
  for (const core::v1::ServicePort& port : old.ports()) before[port.name()] = port.node_port();
  for (core::v1::ServicePort& port : *spec.mutable_ports()) {
    const auto had = before.find(port.name());
    if (port.node_port() == 0 && had != before.end() && !requested.contains(had->second)) {
      port.set_node_port(had->second);
    }
  }
}

void KeepAllocated(ServiceSpec& spec, const ServiceSpec& old) {
  if (!api::IsExternalName(spec) && !api::IsExternalName(old)) {
    if (spec.cluster_ip().empty()) spec.set_cluster_ip(old.cluster_ip());
    if (spec.cluster_ips().empty()) *spec.mutable_cluster_ips() = old.cluster_ips();
  }
  if (api::GetsNodePorts(spec) && api::GetsNodePorts(old)) KeepNodePorts(spec, old);
  if (api::NeedsHealthCheckPort(spec) && api::NeedsHealthCheckPort(old) &&
      spec.health_check_node_port() == 0) {
    spec.set_health_check_node_port(old.health_check_node_port());
  }
}

// Makes `clusterIPs` follow `clusterIP`, for a client that knows only the latter.
void FollowClusterIp(ServiceSpec& spec, const ServiceSpec& old) {
  if (spec.cluster_ip() == old.cluster_ip()) {
    if (spec.cluster_ips().empty()) *spec.mutable_cluster_ips() = old.cluster_ips();
  } else if (Same(spec.cluster_ips(), old.cluster_ips())) {
    spec.clear_cluster_ips();
    if (!spec.cluster_ip().empty()) spec.add_cluster_ips(spec.cluster_ip());
  }
}

void DropClusterIpFields(ServiceSpec& spec, const ServiceSpec& old) {
  if (spec.cluster_ip() == old.cluster_ip() && Same(spec.cluster_ips(), old.cluster_ips())) {
    spec.clear_cluster_ip();
    spec.clear_cluster_ips();
  }
  if (Same(spec.ip_families(), old.ip_families())) spec.clear_ip_families();
  if (spec.ip_family_policy() == old.ip_family_policy()) spec.clear_ip_family_policy();
  if (spec.internal_traffic_policy() == old.internal_traffic_policy()) {
    spec.clear_internal_traffic_policy();
  }
}

// A field that the same update also changes is left for validation to refuse.
void DropForNewType(ServiceSpec& spec, const ServiceSpec& old) {
  const auto ceased = [&](bool (*holds)(const ServiceSpec&)) { return holds(old) && !holds(spec); };
  if (api::IsExternalName(spec) && !api::IsExternalName(old)) DropClusterIpFields(spec, old);
  if (ceased(api::MayHaveNodePorts) && std::ranges::includes(NodePortsOf(old), NodePortsOf(spec))) {
    for (core::v1::ServicePort& port : *spec.mutable_ports()) port.clear_node_port();
  }
  if (ceased(api::NeedsHealthCheckPort) &&
      spec.health_check_node_port() == old.health_check_node_port()) {
    spec.clear_health_check_node_port();
  }
  if (ceased(api::IsExternallyReachable) &&
      spec.external_traffic_policy() == old.external_traffic_policy()) {
    spec.clear_external_traffic_policy();
  }
  if (!ceased(api::IsLoadBalancer)) return;
  if (spec.allocate_load_balancer_node_ports() == old.allocate_load_balancer_node_ports()) {
    spec.clear_allocate_load_balancer_node_ports();
  }
  if (spec.load_balancer_class() == old.load_balancer_class()) spec.clear_load_balancer_class();
}

// Going from two addresses or families to one takes the policy SingleStack, and nothing more.
void FitToPolicy(List<std::string>& list, const List<std::string>& old, const std::string& policy,
                 std::string_view noun, const Field& field) {
  if (policy != "SingleStack") {
    if (!list.empty() && list.size() < old.size()) {
      field.Invalid(policy, Cat("must be 'SingleStack' to release the secondary ", noun));
    }
  } else if (list.size() == 2 && Same(list, old)) {
    list.RemoveLast();
  } else if (list.size() == 2) {
    field.Invalid(policy,
                  Cat("must be 'RequireDualStack' or 'PreferDualStack' when multiple ",
                      noun == "IP family" ? "IP families" : "cluster IPs", " are specified"));
  }
}

// Adds the families that the addresses imply.
void InferFamilies(ServiceSpec& spec, std::string_view family, const Field& field) {
  for (int i = spec.ip_families_size(); i < spec.cluster_ips_size(); ++i) {
    const std::optional<IpAddress> address = IpAddress::Parse(spec.cluster_ips(i));
    if (!address) return;
    if (rules::FamilyOf(*address) == family) {
      spec.add_ip_families(std::string(family));
    } else {
      (field / "clusterIPs" / i)
          .Invalid(ShownValue(spec.cluster_ips()),
                   Cat(rules::FamilyOf(*address), " is not configured on this cluster"));
    }
  }
}

void RequireOnlyFamily(const ServiceSpec& spec, std::string_view family, const Field& field) {
  if (spec.ip_family_policy() == "RequireDualStack") {
    (field / "ipFamilyPolicy")
        .Invalid(spec.ip_family_policy(), "this cluster is not configured for dual-stack services");
  }
  for (int i = 0; i < spec.ip_families_size(); ++i) {
    if (spec.ip_families(i) == family) continue;
    (field / "ipFamilies" / i).Invalid(spec.ip_families(i), "not configured on this cluster");
  }
}

// Such a Service keeps its families, whichever the cluster has now.
bool StillPrefersDualStack(const ServiceSpec& spec, const ServiceSpec& old) {
  return spec.ip_family_policy() == "PreferDualStack" &&
         old.ip_family_policy() == "PreferDualStack" && spec.type() == old.type() &&
         Same(spec.cluster_ips(), old.cluster_ips()) && Same(spec.ip_families(), old.ip_families());
}

void SettleFamilies(ServiceSpec& spec, const ServiceSpec& old, std::string_view family,
                    const Field& field) {
  // With no address and no pods, nothing ties it to the cluster's families.
  const bool unbound = spec.cluster_ip() == "None" && spec.selector().empty();
  if (!spec.has_ip_family_policy()) {
    const char* fallback = unbound ? "RequireDualStack" : "SingleStack";
    spec.set_ip_family_policy(old.has_ip_family_policy() ? old.ip_family_policy() : fallback);
  }
  ValidateClusterIps(spec, old, field);
  if (!field.errors().empty()) return;

  const std::string& policy = spec.ip_family_policy();
  FitToPolicy(*spec.mutable_cluster_ips(), old.cluster_ips(), policy, "cluster IP",
              field / "ipFamilyPolicy");
  FitToPolicy(*spec.mutable_ip_families(), old.ip_families(), policy, "IP family",
              field / "ipFamilyPolicy");
  InferFamilies(spec, family, field);
  if (!field.errors().empty()) return;

  if (!unbound) RequireOnlyFamily(spec, family, field);
  if (spec.ip_families().empty()) spec.add_ip_families(std::string(family));
  if (unbound && policy != "SingleStack" && spec.ip_families_size() == 1) {
    spec.add_ip_families(spec.ip_families(0) == "IPv4" ? "IPv6" : "IPv4");
  }
}

}  // namespace

void CompleteServiceSpec(ServiceSpec& spec, const ServiceSpec* old, std::string_view family,
                         const Field& field) {
  const ServiceSpec& before = old != nullptr ? *old : ServiceSpec::default_instance();
  KeepAllocated(spec, before);
  FollowClusterIp(spec, before);
  if (old != nullptr) DropForNewType(spec, before);
  if (!api::IsExternalName(spec) && !StillPrefersDualStack(spec, before)) {
    SettleFamilies(spec, before, family, field);
  }
}

void CompleteStoredSpec(ServiceSpec& spec, std::string_view family) {
  if (api::IsExternalName(spec)) return spec.clear_internal_traffic_policy();
  if (spec.cluster_ip().empty()) return;
  if (spec.cluster_ips().empty()) spec.add_cluster_ips(spec.cluster_ip());
  if (!spec.ip_families().empty()) return;
  for (const std::string& text : spec.cluster_ips()) {
    const std::optional<IpAddress> address = IpAddress::Parse(text);
    spec.add_ip_families(address ? rules::FamilyOf(*address) : std::string(family));
  }
  if (api::IsHeadless(spec) && spec.selector().empty()) {
    spec.add_ip_families(family == "IPv4" ? "IPv6" : "IPv4");
  }
  spec.set_ip_family_policy(spec.ip_families_size() > 1 ? "RequireDualStack" : "SingleStack");
}

Holdings Holdings::Of(const ServiceSpec& spec) {
  Holdings held;
  if (api::IsExternalName(spec)) return held;
  const auto add = [&](const std::string& text) {
    if (const auto address = IpAddress::Parse(text)) held.addresses.insert(*address);
  };
  add(spec.cluster_ip());
  std::ranges::for_each(spec.cluster_ips(), add);
  held.ports = NodePortsOf(spec);
  if (spec.health_check_node_port() != 0) held.ports.insert(spec.health_check_node_port());
  return held;
}

Holdings Holdings::Without(const Holdings& other) const {
  Holdings rest;
  std::ranges::set_difference(addresses, other.addresses,
                              std::inserter(rest.addresses, rest.addresses.end()));
  std::ranges::set_difference(ports, other.ports, std::inserter(rest.ports, rest.ports.end()));
  return rest;
}

}  // namespace keelson::resources
