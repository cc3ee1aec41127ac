// SPDX-License-Identifier: Apache-2.0
//
// What a PodDisruptionBudget's pods call for, as pure functions.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/time/time.h"
#include "controllers/common/pods.h"
#include "keelson/api/policy/v1/types.pb.h"

namespace keelson::controllers {

// Whether it is measured against the replicas of its pods' controllers, and not against the pods.
bool BudgetNeedsScale(const policy::v1::PodDisruptionBudgetSpec& spec);

// The uid of each pod, by its name.
using PodRoll = std::map<std::string, std::string>;

struct BudgetPlan {
  policy::v1::PodDisruptionBudgetStatus status;
  // Evicted long ago, and still there.
  Pods not_deleted;
  absl::Time wake_at = absl::InfiniteFuture();
};
// `scale` is the sum of those replicas. `counted` has the pods that the budget's status was last
// made from: an eviction is of one of those, and not of a later pod of the same name.
BudgetPlan PlanBudget(const policy::v1::PodDisruptionBudget& budget, const Pods& pods,
                      const PodRoll& counted, std::int32_t scale, absl::Time now);

// It allows no disruption, and says why.
policy::v1::PodDisruptionBudgetStatus FailSafeStatus(const policy::v1::PodDisruptionBudget& budget,
                                                     const std::string& why, absl::Time now);

// When its DisruptionTarget condition is to be withdrawn. InfiniteFuture if never.
absl::Time DisruptionStaleAt(const core::v1::Pod& pod);

}  // namespace keelson::controllers
