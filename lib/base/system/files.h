// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace keelson {

// The whole of a file, or of a pipe. Errors name the path, with the code that fits the cause:
// NotFound for an absent file, ResourceExhausted for one over `max_size`.
absl::StatusOr<std::string> ReadFile(const std::string& path, std::size_t max_size = 256 << 20);

// Replaces the file in one step, and durably: a reader sees the old contents or the new, and never
// with wider permissions than `mode`, which the umask does not change. The directory must exist.
// A symbolic link at `path` is replaced, not followed.
//
// FailedPrecondition: `path` is a directory, a device or a pipe.
absl::Status WriteFile(const std::string& path, std::string_view contents, unsigned mode);

}  // namespace keelson
