// SPDX-License-Identifier: Apache-2.0
//
// The admission that claims and volumes get by default. Each comes after the storage classes.
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// Gives a new claim, volume or attributes class the finalizer that keeps it while it is in use.
absl::Status AddStorageProtection(Catalog& catalog);
// Gives a new claim that names no class the newest of the default ones.
absl::Status AddDefaultStorageClass(Catalog& catalog);
// Lets a claim grow only if its class allows that.
absl::Status AddClaimResizing(Catalog& catalog);

}  // namespace keelson::resources
