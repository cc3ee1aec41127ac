// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "keelson/api/core/v1/service.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::Service;

// `Spec` is a flat Service, or v1beta3's ServiceSpec.
template <typename Spec>
void ExposureToV1(const Spec& from, Service& to) {
  to.mutable_spec()->set_type(from.create_external_load_balancer() ? "LoadBalancer" : "ClusterIP");
}

template <typename Spec>
void ExposureFromV1(const Service& from, Spec& to, const Site& site) {
  const std::string& type = from.spec().type();
  to.set_create_external_load_balancer(type == "LoadBalancer");
  if (!type.empty() && type != "LoadBalancer" && type != "ClusterIP") {
    site.Lose(site.path() / "spec" / "type");
  }

  to.clear_public_ips();
  std::set<std::string_view> seen;
  const auto publish = [&](const std::string& address) {
    if (seen.insert(address).second) to.add_public_ips(address);
  };
  for (const std::string& address : from.spec().external_ips()) publish(address);
  for (const core::v1::LoadBalancerIngress& ingress : from.status().load_balancer().ingress()) {
    const std::string& address = ingress.ip().empty() ? ingress.hostname() : ingress.ip();
    if (!address.empty()) publish(address);
  }
}

void FlatServiceToV1(const flat::Service& from, Service& to, const Site& /*site*/) {
  ExposureToV1(from, to);
  if (!from.ports().empty() || from.port() == 0) return;
  core::v1::ServicePort& port = *to.mutable_spec()->add_ports();
  port.set_name(from.port_name());
  port.set_protocol(from.protocol());
  port.set_port(from.port());
  *port.mutable_target_port() = from.container_port();
}

void ServiceToFlat(const Service& from, flat::Service& to, const Site& site) {
  ExposureFromV1(from, to, site);
  if (to.ports().empty()) return to.set_protocol("TCP");
  const flat::ServicePort& first = to.ports(0);
  to.set_port_name(first.name());
  to.set_protocol(first.protocol());
  to.set_port(first.port());
  *to.mutable_container_port() = first.container_port();
}

}  // namespace

void AddServiceDifferences(Differences& differences) {
  const std::vector<std::string> exposure = {"spec.type", "status.load_balancer.ingress"};

  differences.Add<v1beta3::ServiceSpec, core::v1::ServiceSpec>(
      {{"portal_ip", "cluster_ip"}, {"public_ips", "external_ips"}});
  differences.AddHook<v1beta3::Service, Service>(
      {"spec.create_external_load_balancer"},
      [](const auto& from, auto& to, const Site&) { ExposureToV1(from.spec(), to); });
  differences.AddHook<Service, v1beta3::Service>(exposure,
                                                 [](const auto& from, auto& to, const Site& site) {
                                                   ExposureFromV1(from, *to.mutable_spec(), site);
                                                 });

  differences.Add<flat::Service, Service>({{"labels", "metadata.labels"},
                                           {"ports", "spec.ports"},
                                           {"selector", "spec.selector"},
                                           {"portal_ip", "spec.cluster_ip"},
                                           {"public_ips", "spec.external_ips"},
                                           {"session_affinity", "spec.session_affinity"}});
  differences.Add<flat::ServicePort, core::v1::ServicePort>({{"container_port", "target_port"}});
  differences.AddHook<flat::Service, Service>(
      {"port", "port_name", "protocol", "container_port", "create_external_load_balancer"},
      FlatServiceToV1);
  differences.AddHook<Service, flat::Service>(exposure, ServiceToFlat);
}

}  // namespace keelson::legacy
