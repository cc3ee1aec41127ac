// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "resources/catalog.h"
#include "resources/rbac/aggregation.h"
#include "resources/rbac/final_access.h"
#include "resources/rbac/policy.h"

namespace keelson::resources {

// The four RBAC kinds, the authorizer that they drive, the default roles, and the reviews.
absl::Status AddRbac(Catalog& catalog);

// Adds the startup task that makes the default roles and their bindings, where absent.
// `aggregator` may be null.
void AddDefaultRoles(Catalog& catalog, std::shared_ptr<RoleAggregator> aggregator);

// The access, rules, token and self reviews.
void AddReviews(Assembly& assembly, const std::shared_ptr<RbacPolicy>& policy,
                const std::shared_ptr<const FinalAccess>& access);

}  // namespace keelson::resources
