// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "keelson/http/tls.h"

namespace keelson {

// Of the authority, and of the server's own certificate, whose key never leaves its memory: the
// authority is older, so the server's never expires first.
inline constexpr absl::Duration kCertificateLifetime = absl::Hours(24 * 3650);

// The secrets that a kubeconfig for a server depends on.
struct ServerCredentials {
  http::Credentials authority;
  std::string admin_token;
};

// New ones when `directory` is empty. Otherwise those kept there, which are made on first use.
absl::StatusOr<ServerCredentials> LoadOrMakeCredentials(const std::string& directory);

}  // namespace keelson
