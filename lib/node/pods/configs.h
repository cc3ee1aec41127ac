// SPDX-License-Identifier: Apache-2.0
//
// From a pod's spec to what its runtime is told.
#pragma once

#include "node/pods/pass.h"
#include "node/pods/pod_volumes.h"

namespace keelson::node {

// Reads the host's resolv.conf, unless the node is simulated.
absl::StatusOr<PodDnsResult> DnsOf(const Pass& pass);

SandboxConfig SandboxConfigOf(const Pod& pod, std::uint32_t attempt, const DnsConfig& dns);

// For the container's next run. Fetches the ConfigMaps and Secrets that it names.
//
// FailedPrecondition: it must not run as root, and would or might.
absl::StatusOr<ContainerConfig> ContainerConfigOf(const Pass& pass, const ContainerView& view,
                                                  const Image& image, const PodVolumes& volumes);

}  // namespace keelson::node
