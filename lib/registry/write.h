// SPDX-License-Identifier: Apache-2.0
//
// Create and update.
#pragma once

#include "absl/status/statusor.h"
#include "keelson/rest/strategy.h"
#include "registry/transaction.h"

namespace keelson::registry {

absl::StatusOr<SharedObject> CreateObject(const Backend& backend, const rest::Call& call,
                                          Object object, const rest::CreateOptions& options);

// `rules` are the strategy's own, or a subresource's.
absl::StatusOr<rest::UpdateResult> UpdateObject(const Backend& backend,
                                                const rest::WriteRules& rules,
                                                const rest::Call& call,
                                                const rest::Mutation& mutate,
                                                const rest::UpdateOptions& options);

}  // namespace keelson::registry
