// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/client/config.h"

namespace keelson {

// What the files alone say, whatever the environment. An empty `context` means the current one.
absl::StatusOr<ClientConfig> ReadKubeconfig(const std::string& path_list,
                                            const std::string& context);

}  // namespace keelson
