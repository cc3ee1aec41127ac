// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "keelson/base/logger.h"
#include "keelson/http/message.h"
#include "keelson/meta/v1/types.pb.h"

namespace keelson::apiserver {

// How a request ended.
struct Outcome {
  int status = 0;
  std::chrono::steady_clock::duration latency{};
  std::string_view user;
  std::string_view cause;
  bool stopped = false;  // Its caller was told to stop, so a failure is nobody's fault.
};

// One record, with nothing from the request's query, headers or body.
void LogRequest(const Logger& logger, const http::Request& request, const Outcome& outcome);

// Why a request failed, in words that repeat no value from its body: that may be a Secret.
std::string LoggableCause(const meta::v1::Status& status, bool had_body);

}  // namespace keelson::apiserver
