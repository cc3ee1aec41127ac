// SPDX-License-Identifier: Apache-2.0
//
// What a StatefulSet's pods and claims call for, as pure functions.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "controllers/common/pods.h"
#include "controllers/common/set_memory.h"
#include "controllers/revisions/revision_plan.h"

namespace keelson::controllers {

struct StatefulState {
  const apps::v1::StatefulSet& set;
  std::map<std::int64_t, std::shared_ptr<const core::v1::Pod>> pods;  // By ordinal.
  // The revision that a rolling update leaves, and the one that it brings.
  std::string current;
  std::string update;
  absl::Time now;
};

struct StatefulStep {
  enum class Act {
    kCreate,      // The claims, and the pod at the revision `update`.
    kRestore,     // Likewise, at `current`.
    kAwaitClaim,  // One is stale. Nothing is written but an event.
    kProvide,     // The claims of a pending pod.
    kMend,        // The pod's identity.
    kRetain,      // The owners of the claims.
    kClear,       // Delete a finished pod.
    kRemove,      // Delete a pod that is scaled away.
    kReplace,     // Delete a pod of an old revision.
  };

  Act act;
  std::int64_t ordinal = 0;
  // After a failure, the rest of its wave is tried, and no later one.
  int wave = 0;
};

struct StatefulPlan {
  std::vector<StatefulStep> steps;
  absl::Time wake = absl::InfiniteFuture();  // When a failed pod's pause ends.
};

// Gives the metadata of a claim, or null.
using StatefulClaimFinder = absl::FunctionRef<std::shared_ptr<const ObjectMeta>(const ObjectKey&)>;

// It makes at most `burst` pods.
StatefulPlan PlanStatefulSet(const StatefulState& state, StatefulClaimFinder claims,
                             const FailurePauses& pauses, int burst);

// With the set's present conditions and collisions.
apps::v1::StatefulSetStatus StatefulStatus(const StatefulState& state);

// When the next ready pod becomes available.
absl::Time NextStatefulAvailability(const StatefulState& state);

// Those of `older` that are not in use, but for the newest that `revisionHistoryLimit` keeps.
Revisions SurplusStatefulRevisions(const StatefulState& state, Revisions older);

}  // namespace keelson::controllers
