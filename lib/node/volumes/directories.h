// SPDX-License-Identifier: Apache-2.0
//
// Making and removing directories whose contents containers control.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson::node {

// InvalidArgument: `name` is not that of an entry in `directory`.
absl::StatusOr<std::filesystem::path> PathBelow(const std::filesystem::path& directory,
                                                const std::string& name);

// None if the directory is absent.
absl::StatusOr<std::set<std::string>> NamesInDirectory(const std::filesystem::path& directory);

// Makes whichever of `path` and its parents are missing, with `mode` whatever the umask.
absl::Status MakeDirectories(const std::filesystem::path& path, mode_t mode);

// False too for what is absent. A symbolic link is not followed.
bool IsMountPoint(const std::filesystem::path& path);

// Removes `path` and all below it, to any depth, if it exists. Follows no symbolic link.
//
// FailedPrecondition: it met a mount point, which it leaves as it is.
absl::Status RemoveTree(const Context& ctx, const std::filesystem::path& path);

}  // namespace keelson::node
