// SPDX-License-Identifier: Apache-2.0
//
// The ports that a pod takes on its node. A scheduler and a node agent must agree on these.
#pragma once

#include <vector>

#include "keelson/api/core/v1/pod.pb.h"

namespace keelson {

// Those with a `hostPort`, of the containers and the sidecars.
std::vector<core::v1::ContainerPort> HostPortsOf(const core::v1::PodSpec& spec);

// The same host port and protocol, on the same address or with either on all of them. Only an empty
// `hostIP` and "0.0.0.0" mean all.
bool HostPortsConflict(const core::v1::ContainerPort& a, const core::v1::ContainerPort& b);

}  // namespace keelson
