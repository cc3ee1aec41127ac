// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddStorageClasses(Catalog& catalog);
absl::Status AddVolumeAttributesClasses(Catalog& catalog);
absl::Status AddCsiDrivers(Catalog& catalog);
absl::Status AddCsiNodes(Catalog& catalog);
absl::Status AddCsiCapacities(Catalog& catalog);
absl::Status AddVolumeAttachments(Catalog& catalog);

// Whether a StorageClass is marked as the one for claims that name none.
bool IsDefaultStorageClass(const ObjectMeta& metadata);

}  // namespace keelson::resources
