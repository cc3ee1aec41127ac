// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// The group resource.k8s.io. keelson checks and stores its objects, and allocates no device.
absl::Status AddDeviceClasses(Catalog& catalog);
absl::Status AddResourceClaims(Catalog& catalog);  // And their templates.
absl::Status AddResourceSlices(Catalog& catalog);

}  // namespace keelson::resources
