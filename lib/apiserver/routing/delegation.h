// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/apiserver/aggregation.h"

namespace keelson::apiserver {

// The registration whose handler answers for the request's path, or null.
const Registration* FindDelegate(const Exchange& exchange);

// The caller has been authorized.
absl::StatusOr<http::Response> Delegate(Exchange& exchange, const Registration& delegate);

}  // namespace keelson::apiserver
