// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "apiserver/routing/route_table.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// Routes an authorized resource request, negotiates its answer and runs its verb.
absl::StatusOr<http::Response> ServeResource(Exchange& exchange);

}  // namespace keelson::apiserver
