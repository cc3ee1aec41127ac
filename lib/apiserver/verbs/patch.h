// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// Patches the JSON form of the route's wire kind, and writes the result as an update.
absl::StatusOr<http::Response> ServePatch(const Exchange& exchange);

}  // namespace keelson::apiserver
