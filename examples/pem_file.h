// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <fstream>
#include <sstream>
#include <string>

#include "absl/status/statusor.h"

// Empty for an empty path.
inline absl::StatusOr<std::string> ReadPem(const std::string& path) {
  if (path.empty()) return "";
  std::ostringstream text;
  if (!(text << std::ifstream(path).rdbuf())) {
    return absl::InvalidArgumentError(path + " is missing, unreadable or empty");
  }
  return text.str();
}
