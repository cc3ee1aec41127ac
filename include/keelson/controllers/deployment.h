// SPDX-License-Identifier: Apache-2.0
//
// The controllers of Deployments and ReplicaSets.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

void AddReplicaSetController(Manager& manager, const ControllerOptions& options = {});

void AddDeploymentController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
