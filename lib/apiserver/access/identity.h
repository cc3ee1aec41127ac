// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "apiserver/exchange.h"

namespace keelson::apiserver {

// Sets `call.user` to the sender. Unauthorized: the credentials are bad.
absl::Status Authenticate(Exchange& exchange);

// Makes `call.user` whom the sender asks to act as, if anyone. Forbidden: they may not.
absl::Status Impersonate(Exchange& exchange);

// Forbidden, unless `call.user` has this access.
absl::Status Authorize(const Exchange& exchange, const Access& access);
// The request's own access, but with the verb `create`.
absl::Status AuthorizeCreation(const Exchange& exchange);

}  // namespace keelson::apiserver
