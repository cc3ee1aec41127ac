// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace keelson {

// The library's own. The build reads it from this line.
inline constexpr std::string_view kKeelsonVersion = "0.2.0";

// The Kubernetes that it follows, as the server and the node agent report it.
inline constexpr std::string_view kKubernetesVersion = "v1.34.3+keelson";

}  // namespace keelson
