// SPDX-License-Identifier: Apache-2.0
#include "controllers/daemon_set/daemon_plan.h"

#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include "controllers/daemon_set/daemon_rollout.h"

namespace keelson::controllers {
namespace {

// Ages are in whole seconds, and names are random, so there are two more ways to tell the elder.
bool IsElderDaemon(const Pods::value_type& a, const Pods::value_type& b) {
  const auto rank = [](const core::v1::Pod& pod) {
    return std::tuple(
        pod.spec().node_name().empty(), pod.metadata().creation_timestamp().seconds(),
        !IsReadyPod(pod),
        TemplateGenerationOfPod(pod).value_or(std::numeric_limits<std::int64_t>::max()),
        std::string_view(pod.metadata().name()));
  };
  return rank(*a) < rank(*b);
}

// The eldest of each sort stays, and the old one only while it is ready and the new one is not
// available.
void ThinSurgedDaemons(const DaemonState& state, const Pods& live, DaemonPlan& plan) {
  std::shared_ptr<const core::v1::Pod> old;
  std::shared_ptr<const core::v1::Pod> updated;
  for (const auto& pod : live) {
    auto& eldest = state.version.IsOn(*pod) ? updated : old;
    if (eldest == nullptr) {
      eldest = pod;
    } else {
      plan.remove.push_back(pod);
    }
  }
  if (old == nullptr || updated == nullptr) return;
  if (!IsReadyPod(*old) || state.IsAvailable(*updated)) plan.remove.push_back(old);
}

void KeepOneDaemon(const DaemonState& state, const FailurePauses& pauses, std::string_view node,
                   const DaemonPlace& place, DaemonPlan& plan) {
  Pods live;
  bool paused = false;
  for (const auto& pod : place.pods) {
    if (IsActivePod(*pod)) live.push_back(pod);
    if (!api::HasFinished(pod->status())) continue;
    const absl::Time due = pod->status().phase() == "Failed" ? pauses.DueAt(std::string(node), 1)
                                                             : absl::InfinitePast();
    if (due <= state.now) {
      plan.clear.push_back(pod);
    } else {
      paused = true;
      plan.wake = std::min(plan.wake, due);
    }
  }
  const bool surges = DaemonsSurge(state.set);
  const bool vacant = surges ? live.empty() && !paused : place.pods.empty();
  if (vacant && place.standing == DaemonStanding::kWanted) plan.create_on.push_back(node);
  if (live.size() < 2) return;
  if (surges) return ThinSurgedDaemons(state, live, plan);
  plan.remove.insert(plan.remove.end(), live.begin() + 1, live.end());
}

// A pod that is bound to a node that has gone is left to the pod garbage collector.
void EvictDaemons(const DaemonPlace& place, DaemonPlan& plan) {
  for (const auto& pod : place.pods) {
    if (pod->metadata().has_deletion_timestamp()) continue;
    if (place.standing == DaemonStanding::kUnwanted || pod->spec().node_name().empty()) {
      plan.remove.push_back(pod);
    }
  }
}

}  // namespace

DaemonPlaces ArrangeDaemons(const std::vector<std::string>& wanted, const Pods& pods,
                            absl::FunctionRef<DaemonStanding(std::string_view)> standing_of_other) {
  DaemonPlaces places;
  for (const std::string& node : wanted) places.emplace_hint(places.end(), node, DaemonPlace());
  for (const auto& pod : pods) {
    const std::string_view node = NodeOfDaemon(*pod);
    const bool spent = pod->metadata().has_deletion_timestamp() && api::HasFinished(pod->status());
    if (node.empty() || spent) continue;
    const auto [place, is_other] = places.try_emplace(node);
    if (is_other) place->second.standing = standing_of_other(node);
    place->second.pods.push_back(pod);
  }
  for (auto& [node, place] : places) std::sort(place.pods.begin(), place.pods.end(), IsElderDaemon);
  return places;
}

DaemonPlan PlanDaemonSet(const DaemonState& state, const FailurePauses& pauses) {
  DaemonPlan plan;
  for (const auto& [node, place] : state.places) {
    if (place.standing == DaemonStanding::kWanted || place.standing == DaemonStanding::kTolerated) {
      KeepOneDaemon(state, pauses, node, place, plan);
    } else {
      EvictDaemons(place, plan);
    }
    for (const auto& pod : place.pods) {
      const absl::Time at = AvailableAt(*pod, state.set.spec().min_ready_seconds());
      if (at > state.now) plan.wake = std::min(plan.wake, at);
    }
  }
  if (plan.create_on.empty() && plan.remove.empty() && plan.clear.empty()) {
    PlanDaemonRollout(state, plan);
  }
  return plan;
}

apps::v1::DaemonSetStatus DaemonStatus(const DaemonState& state) {
  int desired = 0;
  int scheduled = 0;
  int misscheduled = 0;
  int ready = 0;
  int available = 0;
  int updated = 0;
  for (const auto& [node, place] : state.places) {
    if (place.standing != DaemonStanding::kWanted) {
      if (place.standing != DaemonStanding::kNoSuchNode) ++misscheduled;
      continue;
    }
    ++desired;
    if (place.pods.empty()) continue;
    const core::v1::Pod& eldest = *place.pods.front();
    ++scheduled;
    if (IsReadyPod(eldest)) ++ready;
    if (state.IsAvailable(eldest)) ++available;
    if (state.version.IsOn(eldest)) ++updated;
  }
  apps::v1::DaemonSetStatus status = state.set.status();
  status.set_observed_generation(state.set.metadata().generation());
  status.set_desired_number_scheduled(desired);
  status.set_current_number_scheduled(scheduled);
  status.set_number_misscheduled(misscheduled);
  status.set_number_ready(ready);
  status.set_number_available(available);
  status.set_number_unavailable(desired - available);
  status.set_updated_number_scheduled(updated);
  return status;
}

Revisions SurplusDaemonRevisions(const apps::v1::DaemonSet& set, const Pods& pods,
                                 Revisions older) {
  const std::ptrdiff_t excess = std::ssize(older) - set.spec().revision_history_limit();
  if (excess <= 0) return {};
  std::set<std::string_view> in_use;
  for (const auto& pod : pods) in_use.insert(RevisionOfPod(*pod));
  std::erase_if(older, [&](const auto& one) { return in_use.contains(DaemonHashOf(*one)); });
  older.resize(std::min(excess, std::ssize(older)));
  return older;
}

}  // namespace keelson::controllers
