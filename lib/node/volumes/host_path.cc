// SPDX-License-Identifier: Apache-2.0
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/system/open_file.h"
#include "keelson/api/core/v1/volume.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/node/volume.h"
#include "node/volumes/directories.h"

namespace keelson::node {
namespace {

absl::Status CreateHostDirectory(const std::string& path) { return MakeDirectories(path, 0755); }

absl::Status CreateHostFile(const std::string& path) {
  const OpenFile file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  const bool failed = file.ok() ? ::fchmod(file.descriptor(), 0644) != 0 : errno != EEXIST;
  return failed ? LastFileError("create", path) : absl::OkStatus();
}

struct HostPathType {
  std::string_view name;
  mode_t format;
  std::string_view noun;
  absl::Status (*create)(const std::string& path) = nullptr;
};

constexpr std::array<HostPathType, 7> kHostPathTypes = {{
    {"DirectoryOrCreate", S_IFDIR, "directory", CreateHostDirectory},
    {"Directory", S_IFDIR, "directory"},
    {"FileOrCreate", S_IFREG, "file", CreateHostFile},
    {"File", S_IFREG, "file"},
    {"Socket", S_IFSOCK, "socket file"},
    {"CharDevice", S_IFCHR, "character device"},
    {"BlockDevice", S_IFBLK, "block device"},
}};

absl::Status CheckHostPath(const std::string& path, std::string_view type_name) {
  const auto type = std::ranges::find(kHostPathTypes, type_name, &HostPathType::name);
  if (type == kHostPathTypes.end()) {
    return absl::UnimplementedError(Cat("the hostPath type ", Quote(type_name), " is unknown"));
  }
  if (type->create != nullptr) KEELSON_RETURN_IF_ERROR(type->create(path));
  struct stat facts{};
  if (::stat(path.c_str(), &facts) != 0 && errno != ENOENT) return LastFileError("examine", path);
  if ((facts.st_mode & S_IFMT) == type->format) return absl::OkStatus();
  return absl::FailedPreconditionError(
      Cat("hostPath type check failed: ", path, " is not a ", type->noun));
}

class HostPathPlugin final : public VolumePlugin {
 public:
  bool Handles(const core::v1::Volume& volume) const override {
    return volume.volume_source().has_host_path();
  }

  absl::StatusOr<std::string> SetUp(const Context&, const std::string&,
                                    const core::v1::Volume& volume) override {
    const core::v1::HostPathVolumeSource& source = volume.volume_source().host_path();
    const std::string& path = source.path();
    // The agent and the runtime would each read a relative path from their own directory.
    if (!path.starts_with('/') || path.find('\0') != std::string::npos) {
      return absl::InvalidArgumentError(Cat(Quote(path), " is not an absolute path"));
    }
    if (!source.type().empty()) KEELSON_RETURN_IF_ERROR(CheckHostPath(path, source.type()));
    return path;
  }

  absl::Status TearDown(const Context&, const std::string&) override { return absl::OkStatus(); }

  absl::StatusOr<std::set<std::string>> ListPods(const Context&) override {
    return std::set<std::string>();
  }
};

}  // namespace

std::shared_ptr<VolumePlugin> MakeHostPathPlugin() { return std::make_shared<HostPathPlugin>(); }

}  // namespace keelson::node
