// SPDX-License-Identifier: Apache-2.0
//
// What a Deployment and its ReplicaSets call for, as a pure function.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "controllers/deployment/lineage.h"

namespace keelson::controllers {

// To be written in this order.
struct DeploymentPlan {
  struct Change {
    apps::v1::ReplicaSet set;
    std::int32_t replicas_before = 0;
  };

  std::optional<apps::v1::ReplicaSet> created;
  std::vector<Change> changed;
  ReplicaSets expired;
  // The Deployment's annotation. Empty while no set has its template.
  std::string revision;
  apps::v1::DeploymentStatus status;
  absl::Time wake_at = absl::InfiniteFuture();
  // It has a new size that its strategy cannot divide among its sets.
  bool cannot_resize = false;
};

// `running` has the sets with a pod that has not finished, be it terminating. Only Recreate asks.
DeploymentPlan PlanDeployment(const apps::v1::Deployment& deployment, const ReplicaSets& sets,
                              const ReplicaSets& running, absl::Time now);

}  // namespace keelson::controllers
