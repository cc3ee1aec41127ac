// SPDX-License-Identifier: Apache-2.0
//
// Where a client's credentials come from.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/client/config.h"

namespace keelson {

// The most that a file or a plugin may give.
inline constexpr std::size_t kMaxCredentialBytes = 1 << 20;

struct ClientCredentials {
  std::string token;
  std::optional<http::Credentials> certificate;
  absl::Time expiry = absl::InfiniteFuture();
};

// Unauthenticated: the plugin failed. Cancelled, DeadlineExceeded: `ctx` ended first.
absl::StatusOr<ClientCredentials> RunExecPlugin(const Context& ctx, const ExecPlugin& plugin,
                                                const http::SocketTransportOptions& server);

}  // namespace keelson
