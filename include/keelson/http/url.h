// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace keelson::http {

// A request's target, taken apart and percent-decoded.
struct Target {
  std::string path;
  std::vector<std::pair<std::string, std::string>> query;

  // InvalidArgument: no leading slash, or a bad escape in the path.
  static absl::StatusOr<Target> Parse(std::string_view target);

  // A parameter's first value, or null.
  const std::string* Find(std::string_view name) const;
  // Encodes it again.
  std::string ToString() const;
};

}  // namespace keelson::http
