// SPDX-License-Identifier: Apache-2.0
//
// From a pod's spec to what its runtime is told.
#pragma once

#include <map>
#include <string>

#include "node/pods/pass.h"

namespace keelson::node {

// Reads the host's resolv.conf, unless the node is simulated.
absl::StatusOr<PodDnsResult> DnsOf(const Pass& pass);

SandboxConfig SandboxConfigOf(const Pod& pod, std::uint32_t attempt, const DnsConfig& dns);

// For the container's next run. Fetches the ConfigMaps and Secrets that it names. A mount is left
// out if `volumes`, the paths by name, lacks its volume.
//
// FailedPrecondition: it must not run as root, and would or might.
absl::StatusOr<ContainerConfig> ContainerConfigOf(
    const Pass& pass, const ContainerView& view, const Image& image,
    const std::map<std::string, std::string>& volumes);

}  // namespace keelson::node
