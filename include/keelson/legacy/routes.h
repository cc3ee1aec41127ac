// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "keelson/rest/route.h"
#include "keelson/runtime/scheme.h"

namespace keelson {

// Routes that serve v1beta1, v1beta2 and v1beta3 from the services of those among `routes` that
// serve the core group's v1. `scheme` is the server's, whose defaults they apply too; it needs no
// historical kind. ControlPlaneOptions::legacy adds them for you.
//
// InvalidArgument: `scheme` has another type for one of the kinds of LegacyScheme().
absl::StatusOr<std::vector<rest::Route>> LegacyRoutes(const std::vector<rest::Route>& routes,
                                                      const Scheme& scheme);

}  // namespace keelson
