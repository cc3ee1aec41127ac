// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/registry/store.h"
#include "keelson/server/resource.h"

namespace keelson::resources {

// Adds to the validation of ResourceClaims or of ResourceClaimTemplates the rules that keep
// `adminAccess` to the namespaces that are labelled for it.
void GuardAdminAccess(const std::shared_ptr<Store>& namespaces, ResourceDefinition& definition);

}  // namespace keelson::resources
