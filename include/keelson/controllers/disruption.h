// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Keeps the status of each PodDisruptionBudget, which the server's evictions draw on. A budget
// whose expected pods cannot be counted allows no disruption, says why in its DisruptionAllowed
// condition and an event, and is tried again every 30 seconds.
//
// A pod that was evicted but not deleted counts as healthy again after two minutes, and by then the
// DisruptionTarget condition of any pod that is not terminating is set to False. All times are on
// the client's clock.
//
// It uses the Manager's caches of budgets, Pods, Deployments, ReplicaSets, StatefulSets and
// ReplicationControllers. A pod's controller of another kind is read from the server, and so is its
// `scale` subresource. Does not block.
void AddDisruptionController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
