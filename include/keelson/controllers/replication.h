// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Keeps as many live pods as each ReplicationController asks for, and reports them in its status.
// It adopts the pods that match and have no controller, and lets go of those that stop matching.
//
// A finished pod is replaced and left for inspection. Once more have finished than the controller
// has replicas, replacements come with a pause that doubles from a second to five minutes, on the
// client's clock.
//
// It uses the Manager's caches of ReplicationControllers and Pods. Does not block.
void AddReplicationController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
