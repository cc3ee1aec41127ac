// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// The group resource.k8s.io. keelson checks and stores its objects, and allocates no device.
absl::Status AddResourceClaims(Catalog& catalog);  // And their templates.

}  // namespace keelson::resources
