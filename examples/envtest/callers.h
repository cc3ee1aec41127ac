// SPDX-License-Identifier: Apache-2.0
//
// The flags that say who a caller is, and what it may do.
#pragma once

#include "absl/status/statusor.h"
#include "flags.h"
#include "keelson/apiserver/api_server.h"
#include "keelson/tokens/tokens.h"

namespace envtest {

// --token-auth-file and --authorization-mode.
absl::Status TakeAccess(Flags& flags, keelson::ApiServerOptions& api);

// --service-account-* and --api-audiences.
absl::StatusOr<keelson::ServiceAccountTokenOptions> TakeServiceAccountTokens(Flags& flags);

}  // namespace envtest
