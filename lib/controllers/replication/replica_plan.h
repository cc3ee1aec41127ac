// SPDX-License-Identifier: Apache-2.0
//
// What the pods of a ReplicaSet or a ReplicationController call for, as pure functions.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"
#include "controllers/common/pods.h"

namespace keelson::controllers {

struct ReplicaPlan {
  int missing = 0;
  // Those that are missed least come first.
  Pods surplus;
  // Pods are missing, but none is to be made before this. A template whose pods fail at once must
  // not fill the storage.
  absl::Time held_until = absl::InfiniteFuture();
};
// `kin` gives the pods of every owner under the same controller, such as a Deployment.
ReplicaPlan PlanReplicas(int replicas, const Pods& owned, absl::FunctionRef<Pods()> kin,
                         absl::Time now);

struct ReplicaCounts {
  int replicas = 0;
  int fully_labeled = 0;
  int ready = 0;
  int available = 0;
  // When the next ready pod becomes available.
  absl::Time changes_at = absl::InfiniteFuture();
};
ReplicaCounts CountReplicas(const Pods& owned, const StringMap& labels, int min_ready_seconds,
                            absl::Time now);

}  // namespace keelson::controllers
