// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "keelson/base/value.h"

namespace keelson::crd_types {

inline constexpr std::string_view kIntOrStringFlag = "x-kubernetes-int-or-string";
inline constexpr std::string_view kPreserveUnknown = "x-kubernetes-preserve-unknown-fields";
inline constexpr std::string_view kEmbeddedResource = "x-kubernetes-embedded-resource";

// "place: why".
absl::Status FaultAt(std::string_view place, std::string_view why);

// Whether a version's `openAPIV3Schema` gives every value one shape, as Kubernetes demands. The
// error starts with the path of the fault, below `path`. Bounds, patterns, defaults and CEL rules
// have no bearing on types, and are left to the server.
absl::Status CheckStructural(const Value& schema, const std::string& path);

}  // namespace keelson::crd_types
