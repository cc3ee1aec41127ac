// SPDX-License-Identifier: Apache-2.0
//
// The verbs that change something, with their admission. Each takes a request that has been routed
// to an endpoint that serves it.
#pragma once

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"
#include "apiserver/verbs/options.h"
#include "keelson/http/message.h"

namespace keelson::apiserver {

// Replaces the object with what `make` gives, which is of the service's kind.
absl::StatusOr<http::Response> UpdateWith(const Exchange& exchange, const WriteOptions& options,
                                          const rest::Mutation& make);

absl::StatusOr<http::Response> ServeCreate(const Exchange& exchange);
absl::StatusOr<http::Response> ServeUpdate(const Exchange& exchange);
absl::StatusOr<http::Response> ServeDelete(const Exchange& exchange);
absl::StatusOr<http::Response> ServeDeleteCollection(const Exchange& exchange);

}  // namespace keelson::apiserver
