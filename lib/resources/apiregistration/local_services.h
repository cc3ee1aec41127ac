// SPDX-License-Identifier: Apache-2.0
//
// The APIServices that a server makes by itself, for the versions that it serves.
#pragma once

#include <vector>

#include "keelson/apiserver/aggregation.h"
#include "resources/apiregistration/api_service.h"

namespace keelson::resources {

// The priorities of the built-in versions.
const std::vector<Registration>& BuiltinRegistrations();

// Makes those of the built-in versions that are missing.
absl::Status InstallBuiltinApiServices(const Context& ctx, const RegistryOptions& options);

// That of a version which CRDs serve.
APIService CustomApiService(const GroupVersion& name);

// Whether its label says that the server made it: at a start, or for CRDs.
bool IsManagedOnStart(const APIService& service);
bool IsManagedForCrds(const APIService& service);

}  // namespace keelson::resources
