// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "keelson/server/resource.h"

namespace keelson::rbac {

// Roles and bindings of both scopes, with their validation and tables.
std::vector<ResourceDefinition> DefineRbacKinds();

}  // namespace keelson::rbac
