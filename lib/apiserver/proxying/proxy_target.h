// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/http/relay.h"
#include "keelson/rest/locator.h"

namespace keelson::apiserver {

// Finds the addresses of a location and judges them, dialling none. A host name is looked up just
// this once, which blocks, so the addresses that passed are those that get dialled.
//
// BadRequest: one of them is not allowed. ServiceUnavailable: the name has none.
absl::StatusOr<http::Relay::Backend> ResolveLocation(const rest::Location& location);

// What the caller gets when a backend fails it.
absl::Status UnreachableError(const absl::Status& cause);

}  // namespace keelson::apiserver
