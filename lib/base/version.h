// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace keelson {

// As the server and the node agent report it.
inline constexpr std::string_view kKubernetesVersion = "v1.34.3+keelson";

}  // namespace keelson
