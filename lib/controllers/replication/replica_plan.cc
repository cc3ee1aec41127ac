// SPDX-License-Identifier: Apache-2.0
#include "controllers/replication/replica_plan.h"

#include <algorithm>
#include <compare>
#include <map>
#include <string>

#include "absl/strings/numbers.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

// Of two pods, the lesser is deleted first. The fields count in this order.
struct ReplicaWorth {
  bool assigned = false;
  int phase = 0;
  bool ready = false;
  std::int32_t deletion_cost = 0;
  int room_among_kin = 0;
  std::int64_t time_ready = 0;
  int steadiness = 0;
  int sidecars_steadiness = 0;
  std::int64_t age = 0;
  // From here on, Kubernetes leaves it to chance.
  int room_among_own = 0;
  std::size_t position = 0;

  auto operator<=>(const ReplicaWorth&) const = default;
};

using ReplicasByNode = std::map<std::string, int>;

ReplicasByNode CountByNode(const Pods& pods) {
  ReplicasByNode counts;
  for (const auto& pod : pods) {
    if (IsActivePod(*pod)) ++counts[pod->spec().node_name()];
  }
  return counts;
}

std::int32_t DeletionCostOf(const core::v1::Pod& pod) {
  const StringMap& annotations = pod.metadata().annotations();
  const auto found = annotations.find("controller.kubernetes.io/pod-deletion-cost");
  std::int32_t cost = 0;
  return found != annotations.end() && absl::SimpleAtoi(found->second, &cost) ? cost : 0;
}

// Grows with the time since then. No time at all is the newest.
std::int64_t SeniorityOf(const meta::v1::Time& since) {
  return IsUnset(since) ? INT64_MIN : -since.seconds();
}

ReplicaWorth WorthOfReplica(const core::v1::Pod& pod) {
  const core::v1::PodStatus& status = pod.status();
  ReplicaWorth worth{.assigned = !pod.spec().node_name().empty(),
                     .phase = status.phase() == "Running"   ? 2
                              : status.phase() == "Unknown" ? 1
                                                            : 0,
                     .ready = IsReadyPod(pod),
                     .deletion_cost = DeletionCostOf(pod),
                     .age = SeniorityOf(pod.metadata().creation_timestamp())};
  if (worth.ready) {
    worth.time_ready =
        SeniorityOf(FindCondition(status.conditions(), "Ready")->last_transition_time());
  }
  for (const auto& container : status.container_statuses()) {
    worth.steadiness = std::min(worth.steadiness, -container.restart_count());
  }
  for (const auto& init : pod.spec().init_containers()) {
    for (const auto& container : status.init_container_statuses()) {
      if (!api::IsSidecar(init) || container.name() != init.name()) continue;
      worth.sidecars_steadiness = std::min(worth.sidecars_steadiness, -container.restart_count());
    }
  }
  return worth;
}

Pods SurplusReplicas(const Pods& active, const Pods& kin, std::size_t count) {
  ReplicasByNode of_kin = CountByNode(kin);
  ReplicasByNode of_own = CountByNode(active);
  std::vector<ReplicaWorth> order;
  for (std::size_t i = 0; i < active.size(); ++i) {
    ReplicaWorth& worth = order.emplace_back(WorthOfReplica(*active[i]));
    const std::string& node = active[i]->spec().node_name();
    worth.room_among_kin = -of_kin[node];
    // It falls from one pod of a node to the next, so that equals are taken from each in turn.
    worth.room_among_own = -of_own[node]--;
    worth.position = i;
  }
  std::sort(order.begin(), order.end());
  Pods surplus;
  for (std::size_t i = 0; i < count; ++i) surplus.push_back(active[order[i].position]);
  return surplus;
}

bool HasEverRun(const core::v1::Pod& pod) {
  for (const auto& container : pod.status().container_statuses()) {
    if (container.state().has_running() || container.state().has_terminated()) return true;
  }
  return false;
}

// A node that refuses each pod is the loop to expect, so those that never ran get less patience.
absl::Time ReplacementTime(const Pods& owned, int replicas) {
  constexpr int kSpareNeverRun = 100;
  constexpr int kSpareFinished = 1000;
  int finished = 0;
  int never_run = 0;
  absl::Time newest = absl::InfinitePast();
  for (const auto& pod : owned) {
    if (!api::HasFinished(pod->status())) continue;
    ++finished;
    if (!HasEverRun(*pod)) ++never_run;
    newest = std::max(newest, ToTime(pod->metadata().creation_timestamp()));
  }
  const int excess = std::max(never_run - kSpareNeverRun, finished - kSpareFinished);
  if (excess <= replicas) return absl::InfinitePast();
  const int doublings = std::min((excess - 1) / replicas - 1, 9);
  return newest + std::min(absl::Seconds(1 << doublings), absl::Minutes(5));
}

}  // namespace

ReplicaPlan PlanReplicas(int replicas, const Pods& owned, absl::FunctionRef<Pods()> kin,
                         absl::Time now) {
  Pods active;
  for (const auto& pod : owned) {
    if (IsActivePod(*pod)) active.push_back(pod);
  }
  const int missing = replicas - static_cast<int>(active.size());
  if (missing == 0) return {};
  if (missing < 0) return {.surplus = SurplusReplicas(active, kin(), -missing)};
  const absl::Time replace_at = ReplacementTime(owned, replicas);
  if (now < replace_at) return {.held_until = replace_at};
  return {.missing = missing};
}

ReplicaCounts CountReplicas(const Pods& owned, const StringMap& labels, int min_ready_seconds,
                            absl::Time now) {
  const LabelSelector full = LabelSelector::Equal(labels);
  ReplicaCounts counts;
  for (const auto& pod : owned) {
    if (!IsActivePod(*pod)) continue;
    ++counts.replicas;
    if (full.Matches(pod->metadata().labels())) ++counts.fully_labeled;
    if (IsReadyPod(*pod)) ++counts.ready;
    const absl::Time available_at = AvailableAt(*pod, min_ready_seconds);
    if (available_at <= now) {
      ++counts.available;
    } else {
      counts.changes_at = std::min(counts.changes_at, available_at);
    }
  }
  return counts;
}

}  // namespace keelson::controllers
