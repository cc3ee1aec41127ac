// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "flags.h"
#include "keelson/server/server.h"

namespace envtest {

// The address, the serving certificate and the clients' authorities. Unlike kube-apiserver, it
// listens on loopback unless --bind-address says otherwise.
absl::StatusOr<keelson::ServeOptions> TakePort(Flags& flags);

}  // namespace envtest
