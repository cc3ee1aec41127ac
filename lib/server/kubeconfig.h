// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/server/server.h"

namespace keelson {

// FailedPrecondition: the file holds something that a server did not write.
absl::Status CheckKubeconfigIsOurs(const std::string& path);

// Checks that first. It keeps the namespace that the file's context has been given.
absl::Status WriteKubeconfig(const std::string& path, const ServerEndpoint& endpoint);

}  // namespace keelson
