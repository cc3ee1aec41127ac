// SPDX-License-Identifier: Apache-2.0
//
// The `proxy` subresource.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "keelson/rest/locator.h"

namespace keelson::apiserver {

inline constexpr std::string_view kProxyMethods[] = {"DELETE", "GET",  "HEAD", "OPTIONS",
                                                     "PATCH",  "POST", "PUT"};

// Asks the endpoint's locator about the id that the request has for a name.
//
// BadRequest: the id is malformed.
absl::StatusOr<rest::Location> LocateBackend(Exchange& exchange);

// The endpoint has a locator, and the call has been described.
absl::StatusOr<http::Response> ServeProxy(Exchange& exchange);

}  // namespace keelson::apiserver
