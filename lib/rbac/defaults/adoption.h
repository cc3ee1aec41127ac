// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/registry/store.h"

namespace keelson::rbac {

// Makes `view`, `edit` and `admin` aggregate, where they were stored as plain roles. If any of them
// has been edited, all stay as they are: aggregation would pass a right that was added to one on to
// the larger roles, and give back one that was taken from those alone.
absl::Status AdoptPlainRoles(const Context& ctx, Store& cluster_roles);

}  // namespace keelson::rbac
