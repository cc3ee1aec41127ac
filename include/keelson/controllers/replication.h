// SPDX-License-Identifier: Apache-2.0
//
// The controllers of ReplicaSets and ReplicationControllers, which behave alike.
#pragma once

#include "absl/status/status.h"
#include "keelson/controller/manager.h"

namespace keelson {

// Keeps as many live pods as each ReplicaSet asks for, and reports them in its status. It adopts
// the pods that match and have no controller, and lets go of those that stop matching.
//
// Scaling down takes first the pods that are unscheduled, then pending, unready, of a lower
// deletion cost, on a node with more of their Deployment's pods, ready for less time, restarted
// more often, and newer.
//
// A finished pod is replaced at once, and left for inspection. Only when, beyond one for each
// replica, more than 100 have piled up that never ran, or 1,000 of any sort, do replacements come
// with a pause, which doubles from a second to five minutes on the client's clock.
//
// It uses the Manager's caches of ReplicaSets and Pods. Does not block.
void AddReplicaSetController(Manager& manager, const ControllerOptions& options = {});

struct ReplicationControllerOptions {
  int workers = 1;
  // On the client's clock.
  Backoff backoff;
};

// Likewise for ReplicationControllers. InvalidArgument: `workers` is not positive.
absl::Status AddReplicationController(Manager& manager,
                                      const ReplicationControllerOptions& options = {});

}  // namespace keelson
