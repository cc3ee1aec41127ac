// SPDX-License-Identifier: Apache-2.0
//
// A directory whose files all change in one step, laid out as a kubelet does it, since programs
// watch for that: each name at the top is a link into `..data`, which is a link to the files.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson::node {

struct PayloadFile {
  std::string bytes;
  mode_t mode = 0644;
  std::optional<uid_t> owner;
};
using Payload = std::map<std::string, PayloadFile>;  // By the paths that CleanPayloadPath gives.

// With no "." or empty parts. So that of the top itself is empty.
//
// InvalidArgument: it is absolute, begins with "..", or has a part that is "..".
absl::StatusOr<std::string> CleanPayloadPath(const std::string& path);

// Touches nothing that is current. After a failure, the files are all old or all new. Nobody else
// may write to `directory`, which must exist.
absl::Status WritePayload(const Context& ctx, const std::filesystem::path& directory,
                          const Payload& payload);

// Makes `copy`, on the same file system, what `path` is in the payload now: a file, a directory, or
// if it is absent an empty one. Later payloads do not change it.
absl::Status CopyFromPayload(const Context& ctx, const std::filesystem::path& directory,
                             const std::string& path, const std::filesystem::path& copy);

}  // namespace keelson::node
