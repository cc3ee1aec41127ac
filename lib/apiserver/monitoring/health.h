// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "apiserver/exchange.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// InvalidArgument: a check is null, or its name is malformed or taken.
absl::Status ValidateHealthChecks(const ApiServerOptions& options);

// Answers for /healthz, /livez, /readyz and the checks below them; nothing for any other path.
std::optional<http::Response> ServeHealth(Exchange& exchange, std::string_view path);

}  // namespace keelson::apiserver
