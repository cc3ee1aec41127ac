// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "http/streams/socket.h"

namespace keelson::http {

// Finds one host's addresses, for callers that may give up. A name is looked up on a thread, and
// those who ask meanwhile share the answer. Thread-safe.
class Resolver {
 public:
  explicit Resolver(HostPort where) : where_(std::move(where)) {}

  absl::StatusOr<std::vector<SocketAddress>> Resolve(const Context& ctx);

 private:
  const HostPort where_;
  std::mutex mutex_;
  std::condition_variable_any answered_;
  std::uint64_t lookups_ = 0;
  std::uint64_t answers_ = 0;
  absl::StatusOr<std::vector<SocketAddress>> answer_;
  std::jthread thread_;
};

}  // namespace keelson::http
