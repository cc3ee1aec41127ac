// SPDX-License-Identifier: Apache-2.0
//
// The controllers of nodes that fail or go, and of the pods on them. Their times are on the
// client's clock. Each uses the Manager's caches of Nodes and Pods, and does not block.
#pragma once

#include <set>
#include <string>

#include "keelson/controller/manager.h"

namespace keelson {

struct NodeLifecycleOptions {
  ControllerOptions controller;
  // A node is lost once neither its Lease nor its status has been renewed for this long. One that
  // has never reported gets a minute.
  absl::Duration grace = absl::Seconds(50);
  // The nodes whose agent runs in this process. They are never taken for lost, so that a test's
  // clock can jump.
  std::set<std::string> local_nodes;
};

// Marks the conditions of a lost node Unknown, and the pods of any node that is not ready as not
// ready. It keeps the `node.kubernetes.io/` taints in line with each node's conditions, and deletes
// a pod once it has tolerated its node's NoExecute taints for as long as it said.
//
// While no node at all is ready, it sets no NoExecute taint: the fault is then likely the server's.
void AddNodeLifecycleController(Manager& manager, const NodeLifecycleOptions& options = {});

// Fails a pod and deletes it with no grace period, if no agent will see it off: its node has been
// gone for 40 seconds; or it is terminating, and has no node, or one that is not ready and has the
// taint `node.kubernetes.io/out-of-service`.
void AddPodGarbageCollector(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
