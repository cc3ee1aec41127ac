// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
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

  // InvalidArgument: no leading slash, or a bad escape in the path. A bad escape in the query
  // stays as it was written, so that a garbled parameter is never mistaken for an absent one.
  static absl::StatusOr<Target> Parse(std::string_view target);

  // A parameter's first value, or null.
  const std::string* Find(std::string_view name) const;
  // Encodes it again.
  std::string ToString() const;
};

// HOST:PORT, where an IPv6 address is written in brackets.
struct HostPort {
  // A name or an IP address, without brackets. It may be empty.
  std::string host;
  std::uint16_t port = 0;

  static absl::StatusOr<HostPort> Parse(std::string_view text);
  std::string ToString() const;
};

}  // namespace keelson::http
