// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Gives each Deployment a ReplicaSet for its template, moves its replicas there by its strategy,
// and keeps its revisions and its status. The pods are the work of AddReplicaSetController, in
// replication.h. Deadlines run on the client's clock.
//
// It knows a ReplicaSet by its template, so it takes over those of kube-controller-manager as they
// are, although its own `pod-template-hash` of the same template is another.
//
// It uses the Manager's caches of Deployments, ReplicaSets and Pods. Does not block.
void AddDeploymentController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
