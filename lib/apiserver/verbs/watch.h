// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// Opens a watch and answers with its stream, over chunked HTTP or WebSocket.
absl::StatusOr<http::Response> ServeWatch(const Exchange& exchange);

}  // namespace keelson::apiserver
