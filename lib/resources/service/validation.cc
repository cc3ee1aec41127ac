// SPDX-License-Identifier: Apache-2.0
#include "resources/service/validation.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/api/core/service.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/address.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ServiceSpec;

constexpr int kMaxAffinitySeconds = 24 * 60 * 60;
constexpr std::string_view kOnlyForLoadBalancers = "may only be used when `type` is 'LoadBalancer'";

void ValidateServicePorts(const ServiceSpec& spec, const Field& ports) {
  if (spec.ports().empty() && !api::IsHeadless(spec) && !api::IsExternalName(spec))
    ports.Required();
  absl::flat_hash_set<std::string> names;
  absl::flat_hash_set<std::string> numbers;
  absl::flat_hash_set<std::string> node_ports;
  ports.Each(spec.ports(), [&](const core::v1::ServicePort& port, const Field& field) {
    if (!port.name().empty()) {
      (field / "name").Unique(port.name(), names);
    } else if (spec.ports_size() > 1) {
      (field / "name").Required();
    }
    field.Unique(Cat(port.port(), "/", port.protocol()), numbers);
    (field / "targetPort").Port(port.target_port());
    if (port.has_app_protocol()) {
      (field / "appProtocol").Name(port.app_protocol(), CheckQualifiedName);
    }
    if (port.node_port() == 0) return;
    (field / "nodePort").Unique(Cat(port.node_port(), "/", port.protocol()), node_ports);
    if (spec.type() == "ClusterIP")
      (field / "nodePort").Forbidden("may not be used when `type` is 'ClusterIP'");
  });
}

void ValidateExternalName(const ServiceSpec& spec, const Field& field) {
  constexpr std::string_view kWhy = "may not be set for ExternalName services";
  if (!spec.cluster_ips().empty()) (field / "clusterIPs").Forbidden(kWhy);
  if (!spec.ip_families().empty()) (field / "ipFamilies").Forbidden(kWhy);
  if (spec.has_ip_family_policy()) (field / "ipFamilyPolicy").Forbidden(kWhy);
  std::string_view name = spec.external_name();
  if (name.ends_with('.')) name.remove_suffix(1);
  if ((field / "externalName").Present(name))
    (field / "externalName").Name(name, CheckDnsSubdomain);
}

// What the stored Service has is not judged again.
void ValidateSourceRanges(const core::v1::Service& service, const core::v1::Service& old,
                          const Field& root) {
  const ServiceSpec& spec = service.spec();
  if (!spec.load_balancer_source_ranges().empty()) {
    // The capital is Kubernetes' own.
    const Field field = root / "spec" / "LoadBalancerSourceRanges";
    if (!api::IsLoadBalancer(spec)) field.Forbidden(kOnlyForLoadBalancers);
    const auto& kept = old.spec().load_balancer_source_ranges();
    const absl::flat_hash_set<std::string> excused(kept.begin(), kept.end());
    field.Each(spec.load_balancer_source_ranges(),
               [&](const std::string& range, const Field& item) {
                 if (excused.contains(range)) return;
                 rules::ValidateBlock(ToStd(absl::StripAsciiWhitespace(range)), item);
               });
    return;
  }
  const StringMap& annotations = service.metadata().annotations();
  const auto listed = annotations.find("service.beta.kubernetes.io/load-balancer-source-ranges");
  if (listed == annotations.end()) return;
  const Field field = (root / "metadata" / "annotations").Key(listed->first);
  if (!api::IsLoadBalancer(spec)) field.Forbidden(kOnlyForLoadBalancers);
  if (absl::StripAsciiWhitespace(listed->second).empty()) return;
  const auto before = old.metadata().annotations().find(listed->first);
  if (before != old.metadata().annotations().end() && before->second == listed->second) return;
  for (const absl::string_view range : absl::StrSplit(listed->second, ',')) {
    rules::ValidateBlock(ToStd(absl::StripAsciiWhitespace(range)), field);
  }
}

void ValidateLoadBalancerFields(const ServiceSpec& spec, const Field& field) {
  const Field balancer_class = field / "loadBalancerClass";
  if (api::IsLoadBalancer(spec)) {
    if (spec.has_load_balancer_class()) {
      balancer_class.Name(spec.load_balancer_class(), CheckQualifiedName);
    }
    return;
  }
  if (spec.has_load_balancer_class()) balancer_class.Forbidden(kOnlyForLoadBalancers);
  if (spec.has_allocate_load_balancer_node_ports()) {
    (field / "allocateLoadBalancerNodePorts").Forbidden(kOnlyForLoadBalancers);
  }
}

void ValidateTrafficPolicies(const ServiceSpec& spec, const Field& field) {
  const Field external = field / "externalTrafficPolicy";
  if (api::IsExternallyReachable(spec)) {
    external.OneOf(spec.external_traffic_policy(), {"Cluster", "Local"});
  } else if (!spec.external_traffic_policy().empty()) {
    external.Invalid(spec.external_traffic_policy(),
                     "may only be set for externally-accessible services");
  }
  if (api::NeedsHealthCheckPort(spec)) {
    (field / "healthCheckNodePort").PortNumber(spec.health_check_node_port());
  } else if (spec.health_check_node_port() != 0) {
    (field / "healthCheckNodePort")
        .Invalid(
            spec.health_check_node_port(),
            "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'");
  }
  if (spec.has_internal_traffic_policy()) {
    (field / "internalTrafficPolicy").OneOf(spec.internal_traffic_policy(), {"Cluster", "Local"});
  }
  if (spec.has_traffic_distribution()) {
    (field / "trafficDistribution")
        .OneOf(spec.traffic_distribution(), {"PreferClose", "PreferSameZone", "PreferSameNode"});
  }
}

void ValidateTopologyAnnotations(const StringMap& annotations, const Field& field) {
  const auto mode = annotations.find("service.kubernetes.io/topology-mode");
  const auto hints = annotations.find("service.kubernetes.io/topology-aware-hints");
  if (mode != annotations.end() && hints != annotations.end() && mode->second != hints->second) {
    field.Key(mode->first)
        .Invalid(mode->second,
                 Cat("must match annotations[", hints->first, "] when both are specified"));
  }
}

// A second address or family may come and go, but none may be replaced.
void ValidateStackChange(const List<std::string>& now, const List<std::string>& old,
                         const Field& field) {
  if (now.empty() && !old.empty()) (field / 0).Invalid(Value(), "primary value can not be unset");
  for (int i = 0; i < std::min(now.size(), old.size()); ++i) {
    if (now[i] != old[i]) (field / i).Invalid(ShownValue(now), "may not change once set");
  }
}

void ValidateServiceChange(const ServiceSpec& spec, const ServiceSpec& old, const Field& field) {
  if (api::IsExternalName(spec) || api::IsExternalName(old)) return;
  ValidateStackChange(spec.cluster_ips(), old.cluster_ips(), field / "clusterIPs");
  if (!api::IsHeadless(spec) && !api::IsHeadless(old)) {
    ValidateStackChange(spec.ip_families(), old.ip_families(), field / "ipFamilies");
  }
  if (api::IsLoadBalancer(spec) && api::IsLoadBalancer(old) &&
      spec.load_balancer_class() != old.load_balancer_class()) {
    (field / "loadBalancerClass").Invalid(spec.load_balancer_class(), "may not change once set");
  }
  if (api::NeedsHealthCheckPort(spec) && api::NeedsHealthCheckPort(old) &&
      spec.health_check_node_port() != old.health_check_node_port()) {
    (field / "healthCheckNodePort").Forbidden("field is immutable");
  }
}

// That there is at most one address of each family, in the order of `ipFamilies`.
void ValidateAddressFamilies(const ServiceSpec& spec, const ServiceSpec& old, const Field& field) {
  std::vector<IpAddress> addresses;
  field.Each(spec.cluster_ips(), [&](const std::string& text, const Field& item) {
    if (&text == &spec.cluster_ips(0) && text == "None") return;
    if (!IpAddress::Parse(text) && Contains(old.cluster_ips(), text)) return;
    if (const auto address = rules::ValidateAddress(text, item)) addresses.push_back(*address);
  });
  const int count = spec.cluster_ips_size();
  if (count > 1 && spec.cluster_ips(0) == "None")
    field.Invalid(ShownValue(spec.cluster_ips()), "'None' must be the first and only value");
  if (count > 2) field.Invalid(ShownValue(spec.cluster_ips()), "may only hold up to 2 values");
  if (std::ssize(addresses) != count) return;
  if (count == 2 && addresses[0].is_v6() == addresses[1].is_v6()) {
    field.Invalid(ShownValue(spec.cluster_ips()),
                  "may specify no more than one IP for each IP family");
  }
  for (int i = 0; i < std::min(count, spec.ip_families_size()); ++i) {
    const std::string& family = spec.ip_families(i);
    if (IsAnyOf(family, {"IPv4", "IPv6"}) && family != rules::FamilyOf(addresses[i])) {
      (field / i).Invalid(spec.cluster_ips(i), Cat("expected an ", family,
                                                   " value as indicated by `ipFamilies[", i, "]`"));
    }
  }
}

}  // namespace

void ValidateClusterIps(const ServiceSpec& spec, const ServiceSpec& old, const Field& field) {
  const Field addresses = field / "clusterIPs";
  if (spec.cluster_ips().empty()) {
    if (!spec.cluster_ip().empty()) addresses.Required();
  } else if (spec.cluster_ip().empty() || spec.cluster_ips(0) != spec.cluster_ip()) {
    addresses.Invalid(ShownValue(spec.cluster_ips()),
                      spec.cluster_ip().empty() ? "must be empty when `clusterIP` is not specified"
                                                : "first value must match `clusterIP`");
  }
  absl::flat_hash_set<std::string> seen;
  (field / "ipFamilies")
      .Each(spec.ip_families(), [&](const std::string& family, const Field& item) {
        item.OneOf(family, {"IPv4", "IPv6"});
        item.Unique(family, seen);
      });
  if (spec.has_ip_family_policy()) {
    (field / "ipFamilyPolicy")
        .OneOf(spec.ip_family_policy(), {"PreferDualStack", "RequireDualStack", "SingleStack"});
  }
  ValidateAddressFamilies(spec, old, addresses);
}

void ValidateService(const core::v1::Service& service, const core::v1::Service* old,
                     bool allow_loopback, const Field& root) {
  const ServiceSpec& spec = service.spec();
  const Field field = root / "spec";
  ValidateTopologyAnnotations(service.metadata().annotations(), root / "metadata" / "annotations");
  ValidateServicePorts(spec, field / "ports");
  (field / "selector").Labels(spec.selector());
  if (api::IsExternalName(spec)) {
    ValidateExternalName(spec, field);
  } else {
    ValidateClusterIps(spec, old != nullptr ? old->spec() : ServiceSpec::default_instance(), field);
  }
  if (api::IsHeadless(spec) && api::MayHaveNodePorts(spec)) {
    (field / "clusterIPs" / 0)
        .Invalid("None", Cat("may not be set to 'None' for ", spec.type(), " services"));
  }
  const int timeout = spec.session_affinity_config().client_ip().timeout_seconds();
  if (spec.session_affinity() == "ClientIP" && (timeout < 1 || timeout > kMaxAffinitySeconds)) {
    (field / "sessionAffinityConfig" / "clientIP" / "timeoutSeconds")
        .Invalid(timeout, Cat("must be greater than 0 and less than ", kMaxAffinitySeconds));
  }
  (field / "externalIPs").Each(spec.external_ips(), [&](const std::string& ip, const Field& item) {
    rules::ValidateReachableAddress(ip, allow_loopback, item);
  });
  ValidateSourceRanges(service, old != nullptr ? *old : core::v1::Service::default_instance(),
                       root);
  ValidateLoadBalancerFields(spec, field);
  ValidateTrafficPolicies(spec, field);
  if (old != nullptr) ValidateServiceChange(spec, old->spec(), field);
}

void ValidateServiceStatus(const core::v1::Service& service, const core::v1::Service* old,
                           const Field& root) {
  const Field list = root / "status" / "loadBalancer" / "ingress";
  const auto& all = service.status().load_balancer().ingress();
  if (!api::IsLoadBalancer(service.spec()) && !all.empty()) {
    return list.Forbidden("may only be used when `spec.type` is 'LoadBalancer'");
  }
  const absl::flat_hash_set<std::string> excused = rules::StoredBalancerIps(old);
  list.Each(all, [&](const core::v1::LoadBalancerIngress& ingress, const Field& field) {
    if (!ingress.ip().empty()) {
      if (!excused.contains(ingress.ip())) rules::ValidateAddress(ingress.ip(), field / "ip");
      if (ingress.has_ip_mode()) {
        (field / "ipMode").OneOf(ingress.ip_mode(), {"Proxy", "VIP"});
      } else {
        (field / "ipMode").Required("must be specified when `ip` is set");
      }
    } else if (ingress.has_ip_mode()) {
      (field / "ipMode").Forbidden("may not be specified when `ip` is not set");
    }
    if (!ingress.hostname().empty())
      rules::ValidateHostName(ingress.hostname(), field / "hostname");
  });
}

}  // namespace keelson::resources
