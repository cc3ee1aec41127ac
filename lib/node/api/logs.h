// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "keelson/http/url.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

struct LogRequest {
  // BadRequest: a parameter is malformed.
  static absl::StatusOr<LogRequest> Parse(const http::Target& target, absl::Time now);

  LogQuery query;
  bool previous = false;
  bool timestamps = false;
  std::int64_t limit_bytes = std::numeric_limits<std::int64_t>::max();
};

absl::Status SendLog(const Context& ctx, ContainerRuntime& runtime, const std::string& id,
                     const LogRequest& request, http::Duplex& caller);

}  // namespace keelson::node
