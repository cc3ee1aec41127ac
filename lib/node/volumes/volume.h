// SPDX-License-Identifier: Apache-2.0
//
// A node's volume plug-ins, taken together.
#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/node/volume.h"

namespace keelson::node {

// The first that handles it, or null.
VolumePlugin* PluginFor(const VolumePlugins& plugins, const core::v1::Volume& volume);

// With that plug-in. An error names the volume.
//
// Unimplemented: no plug-in handles it, or that one refuses its settings.
absl::StatusOr<PreparedVolume> PrepareVolume(const Context& ctx, const VolumePlugins& plugins,
                                             const VolumeRequest& request);

// Asks every plug-in, even after a failure, and returns the first failure.
absl::Status TearDownVolumes(const Context& ctx, const VolumePlugins& plugins,
                             const std::string& pod_uid);

// The UIDs that any plug-in lists: after a restart, those of pods that have gone are leftovers.
absl::StatusOr<std::set<std::string>> ListPodsWithVolumes(const Context& ctx,
                                                          const VolumePlugins& plugins);

}  // namespace keelson::node
