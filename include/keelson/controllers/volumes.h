// SPDX-License-Identifier: Apache-2.0
//
// The controllers of PersistentVolumes and their claims. They work on the objects alone: no disk is
// made, mounted or wiped. Each uses the Manager's caches, and does not block.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Binds each claim to the volume that it names, or that names it; or else to a free one that has
// its class, size, access modes, volume mode, attributes class and selected labels. Of those it
// takes the one with the fewest access modes, and then the smallest. Under WaitForFirstConsumer
// that choice is the scheduler's.
//
// A claim that finds none gets the default class if it names no class, and is handed to its class's
// provisioner by the annotation `volume.kubernetes.io/storage-provisioner`. It keeps the phases of
// both kinds, and a claim that waits says why in its events. It may be stopped between any two
// writes.
void AddVolumeBinder(Manager& manager, const ControllerOptions& options = {});

// Plays the external provisioner and resizer of every class but those of
// `kubernetes.io/no-provisioner`, beside this binder or Kubernetes'. Leave it out where a real one
// runs.
//
// A claim that is handed over gets a volume `pvc-UID` of the CSI driver `simulated.keelson`, tied
// to the selected node if there is one. That is deleted once it is released, if its policy is
// Delete. As by real ones, a claim with a selector is refused. Data sources are ignored.
//
// If a claim names no class at all, no class is the default and no volume fits, it creates the
// default class `standard`, which binds at once and allows expansion.
void AddSimulatedProvisioner(Manager& manager, const ControllerOptions& options = {});

// Keeps a deleted claim for as long as a pod that has a node uses it, even a finished one.
void AddClaimProtectionController(Manager& manager, const ControllerOptions& options = {});

// Keeps a deleted volume for as long as it is bound.
void AddVolumeProtectionController(Manager& manager, const ControllerOptions& options = {});

// Creates the claim POD-VOLUME for each `ephemeral` volume, with the pod as its owner. It asks the
// Manager for its cache of claims only at the first such volume.
void AddEphemeralVolumeController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
