// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/server/assembly.h"
#include "rbac/kinds/aggregation.h"

namespace keelson::rbac {

// Adds the startup task that makes the default roles and their bindings, where absent.
// `aggregator` may be null.
void AddDefaultRoles(Assembly& assembly, std::shared_ptr<RoleAggregator> aggregator);

}  // namespace keelson::rbac
