// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/directories.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <string>
#include <vector>

#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/validation.h"

namespace keelson::node {
namespace {

// Comparing devices would miss a bind mount from the same file system.
bool IsMountRoot(const struct statx& facts) {
  return (facts.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

// Empties a tree by moving each directory in it to the top, so that neither the stack, the
// descriptors nor the paths grow with a depth that a container chose.
class TreeRemover {
 public:
  TreeRemover(const Context& ctx, const std::string& path, int top)
      : ctx_(ctx), path_(path), top_(top) {}

  absl::Status Run() {
    KEELSON_RETURN_IF_ERROR(Clear(top_));
    while (!pending_.empty()) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      const OpenFile directory(::openat(top_, name.c_str(), kOpenDirectory));
      if (!directory.ok()) return Failure(name);
      KEELSON_RETURN_IF_ERROR(Clear(directory.descriptor()));
      if (::unlinkat(top_, name.c_str(), AT_REMOVEDIR) != 0) return Failure(name);
    }
    return absl::OkStatus();
  }

  static constexpr int kOpenDirectory = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

 private:
  struct CloseListing {
    void operator()(DIR* listing) const { ::closedir(listing); }
  };

  absl::Status Clear(int directory) {
    const std::unique_ptr<DIR, CloseListing> listing(
        ::fdopendir(::openat(directory, ".", kOpenDirectory)));
    if (listing == nullptr) return Failure(".");
    while (const dirent* entry = ::readdir(listing.get())) {
      KEELSON_RETURN_IF_ERROR(ctx_.status());
      const std::string name = entry->d_name;
      if (name != "." && name != "..") KEELSON_RETURN_IF_ERROR(Take(directory, name));
    }
    return absl::OkStatus();
  }

  absl::Status Take(int directory, const std::string& name) {
    struct statx facts{};
    if (::statx(directory, name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO, &facts) !=
        0) {
      return Failure(name);
    }
    if ((facts.stx_attributes_mask & STATX_ATTR_MOUNT_ROOT) == 0) {
      return absl::UnimplementedError("telling a mount from a directory takes Linux 5.8 or later");
    }
    if (IsMountRoot(facts)) {
      return absl::FailedPreconditionError(
          Cat("something is mounted on ", Quote(name), " below ", Quote(path_)));
    }
    if (!S_ISDIR(facts.stx_mode)) {
      return ::unlinkat(directory, name.c_str(), 0) == 0 ? absl::OkStatus() : Failure(name);
    }
    // Without root, a directory that is read-only could be neither moved nor emptied.
    ::fchmodat(directory, name.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
    const std::string moved = directory == top_ ? name : Cat(".removing-", facts.stx_ino);
    if (::renameat(directory, name.c_str(), top_, moved.c_str()) != 0) return Failure(name);
    pending_.push_back(moved);
    return absl::OkStatus();
  }

  absl::Status Failure(const std::string& name) const {
    return LastFileError(Cat("remove ", Quote(name), " below"), path_);
  }

  const Context& ctx_;
  const std::string path_;
  const int top_;
  std::vector<std::string> pending_;  // Directories at the top.
};

}  // namespace

absl::StatusOr<std::filesystem::path> PathBelow(const std::filesystem::path& directory,
                                                const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos || !CheckPathSegmentName(name).empty()) {
    return absl::InvalidArgumentError(Cat(Quote(name), " cannot be the name of a directory"));
  }
  return directory / name;
}

absl::StatusOr<std::set<std::string>> NamesInDirectory(const std::filesystem::path& directory) {
  std::set<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
       entry.increment(error)) {
    names.insert(entry->path().filename());
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    return absl::ErrnoToStatus(error.value(), Cat("cannot list ", Quote(directory.native())));
  }
  return names;
}

absl::Status MakeDirectories(const std::filesystem::path& path, mode_t mode) {
  std::filesystem::path partial;
  for (const std::filesystem::path& part : path) {
    partial /= part;
    const bool failed =
        ::mkdir(partial.c_str(), mode) == 0 ? ::chmod(partial.c_str(), mode) != 0 : errno != EEXIST;
    if (failed) return LastFileError("create", partial.native());
  }
  return absl::OkStatus();
}

bool IsMountPoint(const std::filesystem::path& path) {
  struct statx facts{};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &facts) == 0 && IsMountRoot(facts);
}

absl::Status RemoveTree(const Context& ctx, const std::filesystem::path& path) {
  if (IsMountPoint(path)) {
    return absl::FailedPreconditionError(Cat("something is mounted on ", Quote(path.native())));
  }
  const OpenFile top(::open(path.c_str(), TreeRemover::kOpenDirectory));
  if (top.ok()) KEELSON_RETURN_IF_ERROR(TreeRemover(ctx, path, top.descriptor()).Run());
  if (::remove(path.c_str()) != 0 && errno != ENOENT) return LastFileError("remove", path.native());
  return absl::OkStatus();
}

}  // namespace keelson::node
