// SPDX-License-Identifier: Apache-2.0
//
// The controllers of PersistentVolumes and their claims.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

void AddVolumeBinder(Manager& manager, const ControllerOptions& options = {});

void AddSimulatedProvisioner(Manager& manager, const ControllerOptions& options = {});

void AddClaimProtectionController(Manager& manager, const ControllerOptions& options = {});

void AddVolumeProtectionController(Manager& manager, const ControllerOptions& options = {});

void AddEphemeralVolumeController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
