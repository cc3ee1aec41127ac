// SPDX-License-Identifier: Apache-2.0
//
// Where a client's credentials come from.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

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

// Runs a plugin on a thread of its own, so that a slow one is not started over by each request that
// has less time than it needs. One call at a time. Destruction kills the plugin.
class PluginRunner {
 public:
  // The answer of the run that an earlier call gave up on, if that is still good, or of a new one.
  //
  // Unauthenticated: the plugin failed. Cancelled, DeadlineExceeded: `ctx` ended first.
  absl::StatusOr<ClientCredentials> Await(const Context& ctx, const ExecPlugin& plugin,
                                          const http::SocketTransportOptions& server,
                                          absl::Time now);

 private:
  std::mutex mutex_;
  std::condition_variable_any answered_;
  bool running_ = false;
  std::optional<absl::StatusOr<ClientCredentials>> answer_;
  std::jthread thread_;  // Last: it uses the rest.
};

}  // namespace keelson
