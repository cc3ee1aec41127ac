// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"

namespace keelson {
class Client;
class Quantity;
}  // namespace keelson

namespace keelson::core::v1 {
class Pod;
class Volume;
}  // namespace keelson::core::v1

namespace keelson::node {

// A volume, and all that its contents may come from. Valid during the call.
struct VolumeRequest {
  const core::v1::Pod& pod;
  const core::v1::Volume& volume;
  const Client& client;                                // The agent's.
  const std::map<std::string, Quantity>& allocatable;  // The node's.
};

struct PreparedVolume {
  std::string path;        // Absolute.
  bool read_only = false;  // Whatever a mount says.
  // If finite, Prepare is called again by then, and when the pod's labels or annotations change.
  absl::Duration refresh_after = absl::InfiniteDuration();
};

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
                                            const core::v1::Volume& volume);

  // What the agent calls. Unless it is overridden, it calls SetUp. Override it instead of that for
  // a volume that draws on the pod or the cluster, or has to be kept current.
  virtual absl::StatusOr<PreparedVolume> Prepare(const Context& ctx, const VolumeRequest& request);

  // Whether a mount may have a `subPath`. For each such mount of each new container, SetUpSubPath
  // then returns the path to bind, which must not lead out of the volume whatever a container has
  // done there. `mount` is a file name that no other mount of the pod has.
  virtual bool HasSubPaths() const { return false; }
  virtual absl::StatusOr<std::string> SetUpSubPath(const Context& ctx, const VolumeRequest& request,
                                                   const std::string& sub_path,
                                                   const std::string& mount);

  // Removes what was set up for the pod, whose containers have gone. OK if there is nothing.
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

// configMap, secret, downwardAPI and projected: the directory `root`/projected/UID/NAME, on a tmpfs
// for each pod that only the agent's user can enter. That takes the privilege to mount. The volumes
// are read-only, and are brought up to date every minute, each in one step. A `subPath` stays as it
// was when its container was created.
std::shared_ptr<VolumePlugin> MakeProjectedPlugin(const std::string& root);

}  // namespace keelson::node
