// SPDX-License-Identifier: Apache-2.0
//
// The flags that say who a caller is, and what it may do.
#pragma once

#include "absl/status/statusor.h"
#include "flags.h"
#include "keelson/resources/builtin.h"
#include "keelson/server/server.h"

namespace envtest {

// --token-auth-file and --authorization-mode.
absl::Status TakeAccess(Flags& flags, keelson::ApiServerOptions& api);

// --service-account-* and --api-audiences.
absl::StatusOr<keelson::ServiceAccountTokenOptions> TakeServiceAccountTokens(Flags& flags);

// --proxy-client-* and --requestheader-*, with the authorities that `port` has taken.
absl::StatusOr<keelson::AggregationOptions> TakeAggregation(Flags& flags,
                                                            const keelson::ServeOptions& port);

}  // namespace envtest
