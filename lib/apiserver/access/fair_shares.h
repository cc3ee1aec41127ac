// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "apiserver/exchange.h"

namespace keelson::apiserver {

// Shares out a transport's slots for requests in flight. A user may hold three times as many as are
// spare, so one alone gets three quarters, and however many flood, some stay for a newcomer. A
// user's Leases and health checks count apart from the rest, so that a busy controller stays the
// leader. Thread-safe.
class FairShares {
 public:
  // One request's part, until it is destroyed.
  class Slot {
   public:
    explicit Slot(FairShares& shares) : shares_(shares) {}
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    ~Slot();

    // For the sender of the exchange, who has been authenticated. TooManyRequests: none is theirs.
    absl::Status Take(const Exchange& exchange);

   private:
    FairShares& shares_;
    std::string flow_;  // Empty while it holds none.
  };

 private:
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::size_t> held_;
};

}  // namespace keelson::apiserver
