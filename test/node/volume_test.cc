// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/volume.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/quantity.h"
#include "keelson/testing/env.h"
#include "node/own_mounts.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::node {
namespace {

struct VolumeCase {
  VolumeCase() {
    pod.mutable_metadata()->set_uid("uid-1");
    pod.mutable_spec()->add_volumes()->set_name("data");
    std::filesystem::create_directory(host);
    std::ofstream(host + "/keep") << "precious";
  }
  ~VolumeCase() { ::umask(old_umask); }

  core::v1::VolumeSource& source() {
    return *pod.mutable_spec()->mutable_volumes(0)->mutable_volume_source();
  }
  absl::StatusOr<std::string> SetUp() {
    const auto volume = PrepareVolume(ctx, plugins, {pod, pod.spec().volumes(0), env.client(), {}});
    if (!volume.ok()) return volume.status();
    return volume->path;
  }
  absl::StatusOr<std::string> HostPath(const std::string& path, const std::string& type) {
    source().mutable_host_path()->set_path(path);
    source().mutable_host_path()->set_type(type);
    return SetUp();
  }
  absl::StatusOr<std::string> EmptyDir(const std::string& medium = "", const char* size = nullptr) {
    source().mutable_empty_dir()->set_medium(medium);
    if (size != nullptr) source().mutable_empty_dir()->mutable_size_limit()->set_text(size);
    return SetUp();
  }
  absl::Status TearDown() { return TearDownVolumes(ctx, plugins, pod.metadata().uid()); }
  bool HostIsIntact() const { return std::filesystem::file_size(host + "/keep") == 8; }

  static bool Exists(const std::string& path) { return std::filesystem::exists(path); }
  static int ModeOf(const std::string& path) {
    return static_cast<int>(std::filesystem::status(path).permissions());
  }

  const testing::Env env{{.controllers = false}};
  const mode_t old_umask = ::umask(077);
  const Context ctx = test::TestContext();
  const test::TempDir temp;
  const std::string host = temp / "host";
  VolumePlugins plugins = {MakeHostPathPlugin(), MakeEmptyDirPlugin(temp / "root")};
  core::v1::Pod pod;
};

TEST_CASE_METHOD(VolumeCase, "a hostPath with no type is neither checked nor created") {
  CHECK(test::Ok(HostPath(host + "/absent", "")) == host + "/absent");
  CHECK_FALSE(Exists(host + "/absent"));
  CHECK(absl::IsInvalidArgument(HostPath("relative", "").status()));
}

TEST_CASE_METHOD(VolumeCase, "a hostPath must be of its type, through links too") {
  REQUIRE(::mknod((host + "/socket").c_str(), S_IFSOCK | 0600, 0) == 0);
  std::filesystem::create_directory_symlink(host, host + "/link");
  const std::map<std::string, std::string> formats = {{host, "Directory"},
                                                      {host + "/link", "Directory"},
                                                      {host + "/keep", "File"},
                                                      {host + "/socket", "Socket"},
                                                      {"/dev/null", "CharDevice"}};
  const std::string type = GENERATE("Directory", "DirectoryOrCreate", "File", "FileOrCreate",
                                    "Socket", "CharDevice", "BlockDevice");
  for (const auto& [path, format] : formats) {
    CAPTURE(type, path);
    CHECK(HostPath(path, type).ok() == type.starts_with(format));
  }
  CHECK_OK(TearDown());
  CHECK(HostIsIntact());
}

TEST_CASE_METHOD(VolumeCase, "a missing hostPath is named, and not created") {
  CHECK(HostPath(host + "/x", "Directory").status().message() ==
        "volume \"data\": hostPath type check failed: " + host + "/x is not a directory");
  CHECK_FALSE(Exists(host + "/x"));
}

TEST_CASE_METHOD(VolumeCase, "DirectoryOrCreate makes parents, and FileOrCreate does not") {
  CHECK_FALSE(HostPath(host + "/a/b/file", "FileOrCreate").ok());
  CHECK_OK(HostPath(host + "/a/b/", "DirectoryOrCreate"));
  CHECK_OK(HostPath(host + "/a/b/file", "FileOrCreate"));
  CHECK_OK(TearDown());
  CHECK(ModeOf(host + "/a") == 0755);
  CHECK(ModeOf(host + "/a/b") == 0755);
  CHECK(ModeOf(host + "/a/b/file") == 0644);
  CHECK(ModeOf(host) == 0700);
}

TEST_CASE_METHOD(VolumeCase, "an emptyDir outlasts a restart, and is then found and removed") {
  CHECK(test::Ok(ListPodsWithVolumes(ctx, plugins)).empty());
  const std::string path = test::Ok(EmptyDir());
  CHECK(ModeOf(path) == 0777);
  CHECK(ModeOf(path + "/..") == 0700);
  std::ofstream(path + "/note") << "kept";

  plugins = {MakeEmptyDirPlugin(temp / "root")};
  CHECK(test::Ok(EmptyDir()) == path);
  CHECK(Exists(path + "/note"));
  CHECK(test::Ok(ListPodsWithVolumes(ctx, plugins)) == std::set<std::string>{"uid-1"});
  CHECK_OK(TearDown());
  CHECK(test::Ok(ListPodsWithVolumes(ctx, plugins)).empty());
  CHECK_OK(TearDown());
}

TEST_CASE_METHOD(VolumeCase, "tearing down follows no symbolic link") {
  const std::string path = test::Ok(EmptyDir());
  std::filesystem::create_directory_symlink(host, path + "/directory");
  std::filesystem::create_symlink(host + "/keep", path + "/file");
  CHECK_OK(TearDown());
  CHECK_FALSE(Exists(path));

  std::filesystem::create_directory_symlink(host, temp / "root/empty-dirs/uid-1");
  CHECK_OK(TearDown());
  CHECK(HostIsIntact());
}

TEST_CASE_METHOD(VolumeCase, "an emptyDir goes however deep it is, read-only directories too") {
  const std::string path = test::Ok(EmptyDir());
  int directory = ::open(path.c_str(), O_RDONLY);
  for (int depth = 0; depth < 1500; ++depth) {  // Longer than a path may be.
    ::mkdirat(directory, "deep", 0700);
    ::fchmod(directory, 0500);
    ::close(std::exchange(directory, ::openat(directory, "deep", O_RDONLY)));
  }
  REQUIRE(::close(directory) == 0);
  CHECK_OK(TearDown());
  CHECK_FALSE(Exists(path));
}

TEST_CASE_METHOD(VolumeCase, "tearing down stops at a mount that it did not make") {
  for (const char* below : {"", "/inner", "/.."}) {
    CAPTURE(below);
    const bool allowed = WithOwnMounts([&] {
      const std::string target = test::Ok(EmptyDir()) + below;
      std::filesystem::create_directory(target);
      REQUIRE(::mount(host.c_str(), target.c_str(), nullptr, MS_BIND, nullptr) == 0);
      CHECK(absl::IsFailedPrecondition(TearDown()));
      CHECK(HostIsIntact());
    });
    if (!allowed) SKIP_TEST("it takes the privilege to mount");
    CHECK_OK(TearDown());
  }
}

TEST_CASE_METHOD(VolumeCase, "an emptyDir in memory holds no more than its sizeLimit") {
  const bool allowed = WithOwnMounts([&] {
    const std::string path = test::Ok(EmptyDir("Memory", "64Ki"));
    CHECK((std::ofstream(path + "/small") << std::string(1'000, 'x') << std::flush).good());
    CHECK_FALSE((std::ofstream(path + "/big") << std::string(70'000, 'x') << std::flush).good());
    CHECK_OK(SetUp());
    CHECK(Exists(path + "/small"));
    CHECK_OK(TearDown());
    CHECK_FALSE(Exists(path));
  });
  if (!allowed) SKIP_TEST("it takes the privilege to mount");
}

TEST_CASE_METHOD(VolumeCase, "a volume that would not be what was asked for is refused") {
  source().mutable_config_map();
  CHECK(
      SetUp().status() ==
      absl::UnimplementedError("volume \"data\": this node has no plug-in for the type configMap"));
  source().Clear();
  CHECK(absl::IsUnimplemented(EmptyDir("HugePages").status()));
  CHECK(absl::IsUnimplemented(EmptyDir("", "1Gi").status()));
  CHECK_FALSE(Exists(temp / "root"));
}

TEST_CASE_METHOD(VolumeCase, "a UID that is a path reaches nothing outside the root") {
  REQUIRE_OK(EmptyDir());
  pod.mutable_metadata()->set_uid(GENERATE("", ".", "..", "../../host"));
  CHECK(absl::IsInvalidArgument(SetUp().status()));
  CHECK(absl::IsInvalidArgument(TearDown()));
  CHECK(HostIsIntact());
}

}  // namespace
}  // namespace keelson::node
