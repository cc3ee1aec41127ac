// SPDX-License-Identifier: Apache-2.0
#include <sys/mount.h>

#include <filesystem>

#include "base/system/open_file.h"
#include "keelson/api/core/v1/volume.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/quantity.h"
#include "keelson/node/volume.h"
#include "node/volumes/directories.h"

namespace keelson::node {
namespace {

namespace fs = std::filesystem;

// The name of the file that marks a volume's mount as ours. No volume's name has a dot.
constexpr std::string_view kTmpfsMark = ".tmpfs";

absl::Status MountTmpfs(const fs::path& path, const Quantity& size) {
  if (IsMountPoint(path)) return absl::OkStatus();
  KEELSON_RETURN_IF_ERROR(MakeDirectories(Cat(path.native(), kTmpfsMark), 0700));
  const std::string options = size.sign() > 0 ? Cat("mode=777,size=", size.Value()) : "mode=777";
  if (::mount("tmpfs", path.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()) == 0) {
    return absl::OkStatus();
  }
  return LastFileError("mount a tmpfs on", path.native());
}

absl::Status UnmountEachTmpfs(const fs::path& pod) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(pod, ignored))) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> names, NamesInDirectory(pod));
  for (const std::string& name : names) {
    const fs::path path = pod / name;
    if (names.contains(Cat(name, kTmpfsMark)) && IsMountPoint(path) &&
        ::umount2(path.c_str(), UMOUNT_NOFOLLOW) != 0) {
      return LastFileError("unmount", path.native());
    }
  }
  return absl::OkStatus();
}

class EmptyDirPlugin final : public VolumePlugin {
 public:
  explicit EmptyDirPlugin(fs::path directory) : directory_(std::move(directory)) {}

  bool Handles(const core::v1::Volume& volume) const override {
    return volume.volume_source().has_empty_dir();
  }

  absl::StatusOr<std::string> SetUp(const Context&, const std::string& pod_uid,
                                    const core::v1::Volume& volume) override {
    const core::v1::EmptyDirVolumeSource& source = volume.volume_source().empty_dir();
    KEELSON_ASSIGN_OR_RETURN(const Quantity size, Quantity::From(source.size_limit()));
    const bool in_memory = source.medium() == "Memory";
    if (!in_memory && !source.medium().empty()) {
      return absl::UnimplementedError(
          Cat("the emptyDir medium ", Quote(source.medium()), " is not supported"));
    }
    if (!in_memory && size.sign() > 0) {
      return absl::UnimplementedError("an emptyDir's sizeLimit is enforced only in medium Memory");
    }
    KEELSON_ASSIGN_OR_RETURN(const fs::path pod, PathBelow(directory_, pod_uid));
    KEELSON_ASSIGN_OR_RETURN(const fs::path path, PathBelow(pod, volume.name()));
    // Any user in the pod may write to the volume, and none on the host can reach it.
    KEELSON_RETURN_IF_ERROR(MakeDirectories(pod, 0700));
    KEELSON_RETURN_IF_ERROR(MakeDirectories(path, 0777));
    if (in_memory) KEELSON_RETURN_IF_ERROR(MountTmpfs(path, size));
    return path.native();
  }

  absl::Status TearDown(const Context& ctx, const std::string& pod_uid) override {
    KEELSON_ASSIGN_OR_RETURN(const fs::path pod, PathBelow(directory_, pod_uid));
    KEELSON_RETURN_IF_ERROR(UnmountEachTmpfs(pod));
    return RemoveTree(ctx, pod);
  }

  absl::StatusOr<std::set<std::string>> ListPods(const Context&) override {
    return NamesInDirectory(directory_);
  }

 private:
  const fs::path directory_;
};

}  // namespace

std::shared_ptr<VolumePlugin> MakeEmptyDirPlugin(const std::string& root) {
  return std::make_shared<EmptyDirPlugin>(fs::absolute(fs::path(root) / "empty-dirs"));
}

}  // namespace keelson::node
