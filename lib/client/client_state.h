// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "client/exchange.h"
#include "keelson/client/client.h"
#include "keelson/runtime/rest_mapper.h"

namespace keelson {

struct Client::State {
  std::shared_ptr<http::Transport> transport;
  ClientOptions options;
  client_internal::RateLimiter limiter;

  std::mutex discovery_mutex;
  std::optional<RestMapper> discovered;
};

}  // namespace keelson
