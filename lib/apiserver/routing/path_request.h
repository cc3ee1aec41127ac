// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "apiserver/routing/route_table.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// Answers an authorized request that names no resource: discovery, OpenAPI, health or a mount.
absl::StatusOr<http::Response> ServePath(Exchange& exchange);

}  // namespace keelson::apiserver
