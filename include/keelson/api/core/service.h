// SPDX-License-Identifier: Apache-2.0
//
// What follows from a Service's type. Each takes a spec that has its defaults.
#pragma once

#include "keelson/api/core/v1/service.pb.h"

namespace keelson::api {

inline bool IsExternalName(const core::v1::ServiceSpec& spec) {
  return spec.type() == "ExternalName";
}

inline bool IsLoadBalancer(const core::v1::ServiceSpec& spec) {
  return spec.type() == "LoadBalancer";
}

// By `clusterIPs`, which a stored Service always has in step with `clusterIP`.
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

}  // namespace keelson::api
