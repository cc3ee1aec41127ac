// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson::core::v1 {
class Volume;
}  // namespace keelson::core::v1

namespace keelson::node {

// Provides one type of volume as a path on the node, which the runtime binds into containers.
//
// Calls may block. They come from many threads, but one at a time for any one pod.
class VolumePlugin {
 public:
  virtual ~VolumePlugin() = default;

  // Whether `volume` is of this plug-in's type. Does no I/O.
  virtual bool Handles(const core::v1::Volume& volume) const = 0;

  // Returns the volume's absolute path on the node. Calling it again, also after a restart, keeps
  // the contents.
  //
  // Unimplemented: a setting that would not be honoured. Any other failure is worth a retry.
  virtual absl::StatusOr<std::string> SetUp(const Context& ctx, const std::string& pod_uid,
                                            const core::v1::Volume& volume) = 0;

  // Removes what SetUp made for the pod, whose containers have gone. OK if there is nothing.
  virtual absl::Status TearDown(const Context& ctx, const std::string& pod_uid) = 0;

  // The UIDs of the pods that have something to tear down, including those of an earlier process.
  virtual absl::StatusOr<std::set<std::string>> ListPods(const Context& ctx) = 0;
};

using VolumePlugins = std::vector<std::shared_ptr<VolumePlugin>>;

// hostPath: checks the path against the volume's `type`, and creates it if that says so. Never
// removes anything.
std::shared_ptr<VolumePlugin> MakeHostPathPlugin();

// emptyDir: the directory `root`/empty-dirs/UID/NAME, whose parents are made when first needed.
// Medium Memory mounts a tmpfs there, of `sizeLimit` if that is set, which takes the privilege to
// mount. Other media, and a `sizeLimit` on disk, are refused.
//
// Tearing down follows no symbolic link, and fails rather than enter something else's mount.
std::shared_ptr<VolumePlugin> MakeEmptyDirPlugin(const std::string& root);

}  // namespace keelson::node
