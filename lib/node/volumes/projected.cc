// SPDX-License-Identifier: Apache-2.0
#include <sys/mount.h>

#include <filesystem>
#include <mutex>
#include <utility>

#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"
#include "keelson/node/volume.h"
#include "node/volumes/directories.h"
#include "node/volumes/projection.h"

namespace keelson::node {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kProjectionPeriod = absl::Minutes(1);
// Beside a pod's volumes, none of whose names has a dot.
constexpr char kSubPathsDirectory[] = ".sub-paths";

absl::Status MountPrivateTmpfs(const fs::path& path) {
  if (IsMountPoint(path)) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(MakeDirectories(path, 0700));
  // Linux knows `noswap` from 6.4 on, and only outside of user namespaces.
  for (const char* options : {"mode=700,noswap", "mode=700"}) {
    if (::mount("tmpfs", path.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, options) == 0) {
      return absl::OkStatus();
    }
  }
  return LastFileError("mount a tmpfs on", path.native());
}

// Where the container mounts something else inside this volume, relative to that.
void AddNestedMounts(const core::v1::Container& container, const std::string& volume,
                     std::set<std::string>& paths) {
  const auto place = [](const core::v1::VolumeMount& mount) {
    return fs::path(Cat("/", mount.mount_path(), "/")).lexically_normal().string();
  };
  for (const core::v1::VolumeMount& outer : container.volume_mounts()) {
    if (outer.name() != volume || !outer.sub_path().empty() || !outer.sub_path_expr().empty())
      continue;
    const std::string top = place(outer);
    for (const core::v1::VolumeMount& inner : container.volume_mounts()) {
      const std::string below = place(inner);
      if (below != top && below.starts_with(top)) paths.insert(below.substr(top.size()));
    }
  }
}

// The runtime cannot make them, since by then the volume is read-only.
absl::Status MakeNestedMountPoints(const VolumeRequest& request, const fs::path& directory) {
  const core::v1::PodSpec& spec = request.pod.spec();
  std::set<std::string> paths;
  for (const auto* list : {&spec.init_containers(), &spec.containers()}) {
    for (const core::v1::Container& container : *list) {
      AddNestedMounts(container, request.volume.name(), paths);
    }
  }
  for (const std::string& path : paths) {
    KEELSON_ASSIGN_OR_RETURN(const std::string clean, CleanPayloadPath(path));
    KEELSON_RETURN_IF_ERROR(MakeDirectories(directory / clean, 0755));
  }
  return absl::OkStatus();
}

class ProjectedPlugin final : public VolumePlugin {
 public:
  explicit ProjectedPlugin(fs::path directory) : directory_(std::move(directory)) {}

  bool Handles(const core::v1::Volume& volume) const override {
    const core::v1::VolumeSource& source = volume.volume_source();
    return source.has_config_map() || source.has_secret() || source.has_downward_api() ||
           source.has_projected();
  }

  absl::StatusOr<PreparedVolume> Prepare(const Context& ctx,
                                         const VolumeRequest& request) override {
    const std::string& uid = request.pod.metadata().uid();
    KEELSON_ASSIGN_OR_RETURN(const fs::path pod, PathBelow(directory_, uid));
    KEELSON_ASSIGN_OR_RETURN(const fs::path path, PathBelow(pod, request.volume.name()));
    KEELSON_ASSIGN_OR_RETURN(const Payload payload, Project(ctx, request, TokensOf(uid)));
    KEELSON_RETURN_IF_ERROR(MountPrivateTmpfs(pod));
    KEELSON_RETURN_IF_ERROR(MakeDirectories(path, 0755));
    KEELSON_RETURN_IF_ERROR(WritePayload(ctx, path, payload));
    KEELSON_RETURN_IF_ERROR(MakeNestedMountPoints(request, path));
    return PreparedVolume{.path = path, .read_only = true, .refresh_after = kProjectionPeriod};
  }

  bool HasSubPaths() const override { return true; }

  absl::StatusOr<std::string> SetUpSubPath(const Context& ctx, const VolumeRequest& request,
                                           const std::string& sub_path,
                                           const std::string& mount) override {
    KEELSON_ASSIGN_OR_RETURN(const fs::path pod,
                             PathBelow(directory_, request.pod.metadata().uid()));
    KEELSON_ASSIGN_OR_RETURN(const fs::path volume, PathBelow(pod, request.volume.name()));
    KEELSON_ASSIGN_OR_RETURN(const fs::path copy, PathBelow(pod / kSubPathsDirectory, mount));
    KEELSON_RETURN_IF_ERROR(CopyFromPayload(ctx, volume, sub_path, copy));
    return copy.native();
  }

  absl::Status TearDown(const Context& ctx, const std::string& pod_uid) override {
    KEELSON_ASSIGN_OR_RETURN(const fs::path pod, PathBelow(directory_, pod_uid));
    if (IsMountPoint(pod) && ::umount2(pod.c_str(), UMOUNT_NOFOLLOW) != 0) {
      return LastFileError("unmount", pod.native());
    }
    KEELSON_RETURN_IF_ERROR(RemoveTree(ctx, pod));
    const std::lock_guard lock(mutex_);
    tokens_.erase(pod_uid);
    return absl::OkStatus();
  }

  absl::StatusOr<std::set<std::string>> ListPods(const Context&) override {
    return NamesInDirectory(directory_);
  }

 private:
  // For that pod's calls alone, which come one at a time.
  PodTokens& TokensOf(const std::string& pod_uid) {
    const std::lock_guard lock(mutex_);
    return tokens_[pod_uid];
  }

  const fs::path directory_;
  std::mutex mutex_;
  std::map<std::string, PodTokens> tokens_;  // By UID.
};

}  // namespace

std::shared_ptr<VolumePlugin> MakeProjectedPlugin(const std::string& root) {
  return std::make_shared<ProjectedPlugin>(fs::absolute(fs::path(root) / "projected"));
}

}  // namespace keelson::node
