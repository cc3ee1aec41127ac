// SPDX-License-Identifier: Apache-2.0
//
// How many replicas each of a Deployment's sets is to have next. Pure.
#pragma once

#include <cstdint>

#include "controllers/deployment/lineage.h"

namespace keelson::controllers {

// A Deployment's strategy, in pods.
struct RolloutBounds {
  bool rolling = false;
  std::int64_t replicas = 0;
  std::int64_t most = 0;  // With the surge.
  std::int64_t least_available = 0;
};
RolloutBounds BoundsOfRollout(const apps::v1::DeploymentSpec& spec);

// Whether a set that has replicas was last sized for another number of them.
bool AwaitsResize(const RolloutBounds& bounds, const Lineage& lineage);

// Follows `replicas` without moving the rollout on: several sets grow or shrink in proportion.
// False if there are several and the strategy is Recreate, which has no rule for that.
bool ResizeSets(const RolloutBounds& bounds, Lineage& lineage);

// One step of a rolling update. There must be a current set.
void RollSets(const RolloutBounds& bounds, Lineage& lineage);

// Returns whether the old sets were empty already, as far as their statuses tell.
bool EmptyOldSets(Lineage& lineage);

}  // namespace keelson::controllers
