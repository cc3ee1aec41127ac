// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"

namespace keelson {

// Runs a program to its end and returns its standard output. It gets this process's standard error
// and environment, with `variables` on top, but none of its other descriptors or signal settings.
// No path out of here leaves it running or unreaped.
//
// NotFound: there is no such program. Cancelled, DeadlineExceeded: `ctx` ended first.
absl::StatusOr<std::string> CaptureOutput(const Context& ctx, std::vector<std::string> command,
                                          std::map<std::string, std::string> variables,
                                          std::size_t max_size);

// Likewise, but gives it `input` to read. What it prints, on either stream, is part of the error if
// it fails.
absl::Status FeedProgram(const Context& ctx, std::vector<std::string> command,
                         std::string_view input);

}  // namespace keelson
