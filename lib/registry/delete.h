// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/rest/call.h"
#include "registry/transaction.h"

namespace keelson::registry {

absl::StatusOr<rest::DeleteResult> DeleteObject(const Backend& backend, const rest::Call& call,
                                                const rest::DeleteOptions& options);

absl::StatusOr<rest::ListResult> DeleteMatching(const Backend& backend, const rest::Call& call,
                                                const rest::ListOptions& which,
                                                const rest::DeleteOptions& options);

// Whether the update from `old` to `object` lets go of the last thing that delayed a deletion.
bool CompletesDeletion(const rest::DeleteRules& rules, const Object& object, const Object& old);

}  // namespace keelson::registry
