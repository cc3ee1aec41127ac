// SPDX-License-Identifier: Apache-2.0
//
// One request on its way: the rate limit, the attempts, and what the reply's head means.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "client/request_metrics.h"
#include "keelson/client/client.h"
#include "keelson/http/transport.h"

namespace keelson::client_internal {

// A token bucket on real time, which serves its callers in order. Thread-safe.
class RateLimiter {
 public:
  // DeadlineExceeded, at once: the turn would come after `ctx`'s deadline.
  absl::Status Wait(const Context& ctx, const RateLimit& limit);

 private:
  std::mutex mutex_;
  Context::TimePoint full_at_;  // When the bucket is full again.
};

struct Exchange {
  http::Transport& transport;
  const ClientOptions& options;
  const GroupVersion& version;
  RateLimiter& limiter;
  RequestMetrics& metrics;
  int max_retries;
  // If set, receives the whole body, so that a read that breaks half way can be repeated.
  std::string* body;

  // A reply with a 2xx status or the 101 that was asked for, or the last attempt's error.
  absl::StatusOr<std::unique_ptr<http::Reply>> Run(const Context& ctx,
                                                   const http::Request& request) const;
};

}  // namespace keelson::client_internal
