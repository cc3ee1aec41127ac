// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "apiserver/exchange.h"

namespace keelson::apiserver {

// Sets the call's user: whoever the credentials show, or whoever that user impersonates.
//
// Unauthorized: bad credentials. Forbidden: an impersonation that is not allowed.
absl::Status Identify(Exchange& exchange);

// Forbidden, unless the call's user is allowed `access`.
absl::Status Authorize(const Exchange& exchange, const Access& access);

}  // namespace keelson::apiserver
