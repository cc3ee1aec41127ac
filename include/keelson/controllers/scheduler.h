// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/status.h"
#include "keelson/controller/manager.h"

namespace keelson {

struct SchedulerOptions {
  // It takes the pods with this `schedulerName`.
  std::string name = "default-scheduler";
  // How many pods are bound at once.
  int workers = 1;
};

// Binds each pod to the node with the fewest pods among those that fit it: by node selector,
// required node affinity, taints, resource requests, host ports, required pod affinity and
// anti-affinity, topology spread with DoNotSchedule, and claims. A pod that fits none says why in
// its PodScheduled condition and in an event, and is tried again at each change that may let it in.
//
// A pod waits until its claims are bound; see volumes.h. For one whose class is
// WaitForFirstConsumer, the scheduler reserves a volume or else selects the node for a provisioner,
// and keeps the pod's room meanwhile.
//
// Preferences and priorities are not considered, and no pod is preempted. A pod with a resource
// claim stays unscheduled, and says so. There is a Scheduled event while at most 1,000 pods are
// unfinished.
//
// It uses the Manager's caches of Pods and Nodes. It asks for those of claims, volumes and classes
// at the first pod with a claim, and for that of Namespaces at the first `namespaceSelector`.
// Does not block.
// InvalidArgument: `workers` is not positive.
absl::Status AddScheduler(Manager& manager, const SchedulerOptions& options = {});

}  // namespace keelson
