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
// required node affinity, taints, resource requests and host ports. A pod that fits none says why
// in its PodScheduled condition and in an event, and is tried again when a node changes or a pod
// leaves one.
//
// Preferences, volumes and priorities are not considered. A pod that requires pod affinity,
// anti-affinity, a topology spread or a resource claim stays unscheduled, and says so.
//
// It uses the Manager's caches of Pods and Nodes. Does not block.
// InvalidArgument: `workers` is not positive.
absl::Status AddScheduler(Manager& manager, const SchedulerOptions& options = {});

}  // namespace keelson
