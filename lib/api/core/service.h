// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/service.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

inline bool IsExternalName(const core::v1::ServiceSpec& spec) {
  return spec.type() == "ExternalName";
}
inline bool IsLoadBalancer(const core::v1::ServiceSpec& spec) {
  return spec.type() == "LoadBalancer";
}
inline bool IsHeadless(const core::v1::ServiceSpec& spec) {
  return spec.cluster_ips_size() == 1 && spec.cluster_ips(0) == "None";
}
inline bool MayHaveNodePorts(const core::v1::ServiceSpec& spec) {
  return spec.type() == "NodePort" || IsLoadBalancer(spec);
}
// Whether a port that names no node port is given one.
inline bool GetsNodePorts(const core::v1::ServiceSpec& spec) {
  return IsLoadBalancer(spec) ? spec.allocate_load_balancer_node_ports() : MayHaveNodePorts(spec);
}
inline bool NeedsHealthCheckPort(const core::v1::ServiceSpec& spec) {
  return IsLoadBalancer(spec) && spec.external_traffic_policy() == "Local";
}
inline bool IsExternallyReachable(const core::v1::ServiceSpec& spec) {
  return MayHaveNodePorts(spec) || (spec.type() == "ClusterIP" && !spec.external_ips().empty());
}

void DefaultService(core::v1::Service& service);

// That clusterIP, clusterIPs, ipFamilies and ipFamilyPolicy are well-formed and agree. A part of
// ValidateService that must hold before anything is allocated. `old` is empty for a creation.
void ValidateClusterIps(const core::v1::ServiceSpec& spec, const core::v1::ServiceSpec& old,
                        const Field& field);

void ValidateService(const core::v1::Service& service, const core::v1::Service* old,
                     bool allow_loopback, const Field& root);
void ValidateServiceStatus(const core::v1::Service& service, const core::v1::Service* old,
                           const Field& root);

}  // namespace keelson::rules
