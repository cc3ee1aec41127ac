// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "rbac/final_access.h"
#include "rbac/policy.h"

namespace keelson::rbac {

// The access, rules and self reviews.
void AddReviews(Assembly& assembly, const std::shared_ptr<RbacPolicy>& policy,
                const std::shared_ptr<const FinalAccess>& access);

}  // namespace keelson::rbac
