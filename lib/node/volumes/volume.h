// SPDX-License-Identifier: Apache-2.0
//
// A node's volume plug-ins, taken together.
#pragma once

#include <map>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/volume.h"

namespace keelson::node {

// Sets up each of the pod's volumes with the first plug-in that handles it, and returns their
// paths by name. An error names the volume, and leaves those before it set up.
//
// Unimplemented: no plug-in handles a volume, or one refuses its settings.
absl::StatusOr<std::map<std::string, std::string>> SetUpVolumes(const Context& ctx,
                                                                const VolumePlugins& plugins,
                                                                const core::v1::Pod& pod);

// Asks every plug-in, even after a failure, and returns the first failure.
absl::Status TearDownVolumes(const Context& ctx, const VolumePlugins& plugins,
                             const std::string& pod_uid);

// The UIDs that any plug-in lists: after a restart, those of pods that have gone are leftovers.
absl::StatusOr<std::set<std::string>> ListPodsWithVolumes(const Context& ctx,
                                                          const VolumePlugins& plugins);

}  // namespace keelson::node
