// SPDX-License-Identifier: Apache-2.0
//
// What a DaemonSet's nodes and pods call for, as pure functions.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "controllers/common/pods.h"
#include "controllers/common/set_memory.h"
#include "controllers/daemon_set/daemon_pod.h"

namespace keelson::controllers {

struct DaemonPlace {
  DaemonStanding standing = DaemonStanding::kWanted;
  Pods pods;  // The bound ones first, and then by age.
};

// By the node's name, which points into the arguments of ArrangeDaemons.
using DaemonPlaces = std::map<std::string_view, DaemonPlace>;

// The nodes that are `wanted`, and those others that have pods. A finished pod that is being
// deleted holds no place.
DaemonPlaces ArrangeDaemons(const std::vector<std::string>& wanted, const Pods& pods,
                            absl::FunctionRef<DaemonStanding(std::string_view)> standing_of_other);

struct DaemonState {
  const apps::v1::DaemonSet& set;
  DaemonVersion version;
  DaemonPlaces places;
  absl::Time now;

  bool IsAvailable(const core::v1::Pod& pod) const {
    return AvailableAt(pod, set.spec().min_ready_seconds()) <= now;
  }
};

struct DaemonPlan {
  std::vector<std::string_view> create_on;
  Pods remove;
  Pods clear;  // These are to be removed because they have finished.
  // When a pod becomes available, or a failed one's pause ends.
  absl::Time wake = absl::InfiniteFuture();
};

// One pod for each node that wants one. Once that is so, the next step of a rolling update.
DaemonPlan PlanDaemonSet(const DaemonState& state, const FailurePauses& pauses);

// With the set's present conditions and collisions.
apps::v1::DaemonSetStatus DaemonStatus(const DaemonState& state);

// The oldest of `older` that no pod is of, for as long as there are over `revisionHistoryLimit`.
Revisions SurplusDaemonRevisions(const apps::v1::DaemonSet& set, const Pods& pods, Revisions older);

}  // namespace keelson::controllers
