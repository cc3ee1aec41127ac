// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// The endpoint has a connector, the URL has been checked, and the call has been described.
absl::StatusOr<http::Response> ServeConnection(Exchange& exchange);

}  // namespace keelson::apiserver
