// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/rest/call.h"

namespace keelson::rest {

// Gives an object the call's namespace, or none if it is not `namespaced`.
//
// BadRequest: it names another one.
absl::Status PlaceInNamespace(const Call& call, bool namespaced, ObjectMeta& metadata);

}  // namespace keelson::rest
