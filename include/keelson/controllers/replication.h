// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/controller/manager.h"

namespace keelson {

struct ReplicationControllerOptions {
  int workers = 1;
  // On the client's clock.
  Backoff backoff;
};

// Keeps as many live pods as each ReplicationController asks for, and reports them in its status.
// It adopts the pods that match and have no controller, and lets go of those that stop matching.
//
// A finished pod is replaced and left for inspection. Once more have finished than the controller
// has replicas, replacements come with a pause that doubles from a second to five minutes, on the
// client's clock.
//
// It uses the Manager's caches of ReplicationControllers and Pods. Does not block.
// InvalidArgument: `workers` is not positive.
absl::Status AddReplicationController(Manager& manager,
                                      const ReplicationControllerOptions& options = {});

}  // namespace keelson
