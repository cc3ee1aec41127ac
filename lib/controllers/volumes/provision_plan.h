// SPDX-License-Identifier: Apache-2.0
//
// What the simulated provisioner makes, as pure functions.
#pragma once

#include <string>

#include "controllers/volumes/matching.h"

namespace keelson::controllers {

// The CSI driver that its volumes name, whatever their class's provisioner.
inline constexpr char kSimulatedDriver[] = "simulated.keelson";

// The default class of a cluster that has been given none.
StorageClass StandardClass();

// The provisioner that the binder has handed the claim to; null if it has not.
const std::string* ProvisionerAskedFor(const Pvc& claim);

std::string ProvisionedName(const Pvc& claim);
// For a claim that has been handed over. `node` is the selected one, or null.
Pv ProvisionedVolume(const Pvc& claim, const StorageClass& storage_class, const ObjectMeta* node);

// Whether the volume is a simulated one, which has been released and is not to be kept.
bool IsSpentVolume(const Pv& volume);

bool WantsExpansion(const Pvc& claim);
Pv ExpandedVolume(Pv volume, const Pvc& claim);
// With the status that it has once its volume has grown.
Pvc ExpandedClaim(Pvc claim, const Pv& volume);

}  // namespace keelson::controllers
