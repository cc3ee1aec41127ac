// SPDX-License-Identifier: Apache-2.0
//
// The controllers of StatefulSets and DaemonSets. Both record each template in a
// ControllerRevision, which `kubectl rollout history` and `undo` read. They take over from
// kube-controller-manager, and it from them, with no new revision and no restart.
//
// Their times are on the client's clock. Each uses the Manager's caches, and does not block.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Keeps a pod and its claims for each ordinal, replaces old pods one at a time from the highest
// down, and gives the claims the owners that the retention policy asks for. Deleting those is the
// garbage collector's work.
//
// A pod that finishes is replaced at once. After five in a row of which none was seen ready, there
// is a pause that doubles from a second to 15 minutes, or until the set's spec changes.
void AddStatefulSetController(Manager& manager, const ControllerOptions& options = {});

// Keeps a pod for each node that the template selects and tolerates, and leaves its binding to the
// scheduler. A rolling update takes the nodes in order of name. Of a node's changes, only those of
// its labels and taints cost any work.
//
// A node's first failed pod is replaced at once. Then there is a pause that doubles from a second
// to 15 minutes, or until the set's spec changes.
void AddDaemonSetController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
