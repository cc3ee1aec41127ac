// SPDX-License-Identifier: Apache-2.0
#include "node/volumes/payload.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "absl/strings/str_split.h"
#include "base/system/files.h"
#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"
#include "node/volumes/directories.h"

namespace keelson::node {
namespace {

namespace fs = std::filesystem;

constexpr char kDataLink[] = "..data";
constexpr char kNextDataLink[] = "..data_tmp";
constexpr mode_t kPayloadDirectoryMode = 0755;

// Adds the paths of the files at or below `top`/`path`.
absl::Status ListPayloadFiles(const fs::path& top, const fs::path& path,
                              std::set<std::string>& files) {
  std::error_code absent;
  const fs::file_status facts = fs::status(path.empty() ? top : top / path, absent);
  if (fs::is_regular_file(facts)) files.insert(path);
  if (!fs::is_directory(facts)) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> names, NamesInDirectory(top / path));
  for (const std::string& name : names) {
    KEELSON_RETURN_IF_ERROR(ListPayloadFiles(top, path / name, files));
  }
  return absl::OkStatus();
}

bool HoldsPayload(const fs::path& data, const Payload& payload) {
  std::set<std::string> files;
  if (::access(data.c_str(), F_OK) != 0 || !ListPayloadFiles(data, {}, files).ok()) return false;
  for (const auto& [path, file] : payload) {
    const absl::StatusOr<std::string> bytes = ReadFile(data / path);
    if (!bytes.ok() || *bytes != file.bytes) return false;
  }
  return files.size() == payload.size();
}

absl::Status FillGeneration(const fs::path& generation, const Payload& payload) {
  if (::chmod(generation.c_str(), kPayloadDirectoryMode) != 0) {
    return LastFileError("open up", generation.native());
  }
  for (const auto& [name, file] : payload) {
    const fs::path path = generation / name;
    KEELSON_RETURN_IF_ERROR(MakeDirectories(path.parent_path(), kPayloadDirectoryMode));
    KEELSON_RETURN_IF_ERROR(WriteFile(path, file.bytes, file.mode));
    if (file.owner && ::chown(path.c_str(), *file.owner, static_cast<gid_t>(-1)) != 0) {
      return LastFileError("set the owner of", path.native());
    }
  }
  return absl::OkStatus();
}

absl::Status SwitchGeneration(const fs::path& directory, const Payload& payload) {
  std::string generation = directory / "..files.XXXXXX";
  if (::mkdtemp(generation.data()) == nullptr) return LastFileError("create", generation);
  KEELSON_RETURN_IF_ERROR(FillGeneration(generation, payload));
  const fs::path next = directory / kNextDataLink;
  ::unlink(next.c_str());
  if (::symlink(fs::path(generation).filename().c_str(), next.c_str()) != 0 ||
      ::rename(next.c_str(), (directory / kDataLink).c_str()) != 0) {
    return LastFileError("switch to", generation);
  }
  return absl::OkStatus();
}

absl::Status RemoveOldGenerations(const Context& ctx, const fs::path& directory) {
  std::error_code error;
  const fs::path current = fs::read_symlink(directory / kDataLink, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    return absl::ErrnoToStatus(error.value(), Cat("cannot read ", Quote(directory.native())));
  }
  KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> names, NamesInDirectory(directory));
  for (const std::string& name : names) {
    if (!name.starts_with("..") || name == kDataLink || name == current.native()) continue;
    KEELSON_RETURN_IF_ERROR(RemoveTree(ctx, directory / name));
  }
  return absl::OkStatus();
}

// A directory at the top is where another volume is mounted, and stays.
absl::Status LinkTopNames(const fs::path& directory, const Payload& payload) {
  std::set<std::string> missing;
  for (const auto& [path, file] : payload) missing.insert(path.substr(0, path.find('/')));
  KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> names, NamesInDirectory(directory));
  for (const std::string& name : names) {
    if (name.starts_with("..") || missing.erase(name) > 0) continue;
    const fs::path path = directory / name;
    if (::unlink(path.c_str()) != 0 && errno != EISDIR)
      return LastFileError("remove", path.native());
  }
  for (const std::string& name : missing) {
    const fs::path path = directory / name;
    if (::symlink(Cat(kDataLink, "/", name).c_str(), path.c_str()) != 0) {
      return LastFileError("create", path.native());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> CleanPayloadPath(const std::string& path) {
  std::string clean;
  bool bad = path.starts_with('/') || path.find('\0') != std::string::npos;
  for (const absl::string_view part : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    bad |= part == "..";
    if (part != ".") Append(clean, clean.empty() ? "" : "/", part);
  }
  if (!bad && !clean.starts_with("..")) return clean;
  return absl::InvalidArgumentError(
      Cat("the path ", Quote(path), " must be relative, and neither begin with nor hold \"..\""));
}

absl::Status WritePayload(const Context& ctx, const fs::path& directory, const Payload& payload) {
  absl::Status status;
  if (!HoldsPayload(directory / kDataLink, payload)) status = SwitchGeneration(directory, payload);
  if (status.ok()) status = LinkTopNames(directory, payload);
  status.Update(RemoveOldGenerations(ctx, directory));
  return status;
}

// A payload's files are never written again, so a hard link is as good as a copy.
absl::Status CopyFromPayload(const Context& ctx, const fs::path& directory, const std::string& path,
                             const fs::path& copy) {
  KEELSON_ASSIGN_OR_RETURN(const std::string clean, CleanPayloadPath(path));
  const fs::path source = directory / kDataLink / clean;
  std::set<std::string> files;
  KEELSON_RETURN_IF_ERROR(ListPayloadFiles(source, {}, files));
  KEELSON_RETURN_IF_ERROR(RemoveTree(ctx, copy));
  if (files.empty()) return MakeDirectories(copy, kPayloadDirectoryMode);
  for (const std::string& file : files) {
    const fs::path from = file.empty() ? source : source / file;
    const fs::path to = file.empty() ? copy : copy / file;
    KEELSON_RETURN_IF_ERROR(MakeDirectories(to.parent_path(), kPayloadDirectoryMode));
    if (::link(from.c_str(), to.c_str()) != 0) return LastFileError("create", to.native());
  }
  return absl::OkStatus();
}

}  // namespace keelson::node
