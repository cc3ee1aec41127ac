// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "client/exchange.h"
#include "client/request_metrics.h"
#include "keelson/client/client.h"
#include "keelson/runtime/rest_mapper.h"

namespace keelson {

struct Client::State {
  // What clients that differ only in their options have in common.
  struct Server {
    std::shared_ptr<http::Transport> transport;
    client_internal::RateLimiter limiter;

    std::mutex discovery_mutex;
    std::optional<RestMapper> discovered;
  };

  // Gives the clock and the registry their defaults.
  State(std::shared_ptr<Server> common, ClientOptions chosen);

  std::shared_ptr<Server> server;
  ClientOptions options;
  std::shared_ptr<client_internal::RequestMetrics> metrics;
};

}  // namespace keelson
