// SPDX-License-Identifier: Apache-2.0
//
// A Deployment's status. Pure.
#pragma once

#include <string>

#include "absl/time/time.h"
#include "controllers/deployment/lineage.h"

namespace keelson::controllers {

enum class RolloutStep {
  kNone,     // It is paused, being resized or being deleted, so its progress is not judged.
  kOngoing,  // Or over.
  kBegun,    // Its current set has just been made.
};

apps::v1::DeploymentStatus StatusOfDeployment(const apps::v1::Deployment& deployment,
                                              const Lineage& lineage, RolloutStep step,
                                              absl::Time now);

// For when its new set is refused.
apps::v1::DeploymentStatus StatusOfRefusedDeployment(const apps::v1::Deployment& deployment,
                                                     const Lineage& lineage,
                                                     const std::string& message, absl::Time now);

bool IsRolledOut(const apps::v1::DeploymentSpec& spec, const apps::v1::DeploymentStatus& status);

// When a rollout that makes no more progress has failed. InfiniteFuture if it cannot.
absl::Time ProgressDeadlineOf(const apps::v1::DeploymentSpec& spec,
                              const apps::v1::DeploymentStatus& status);

}  // namespace keelson::controllers
