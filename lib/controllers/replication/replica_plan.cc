// SPDX-License-Identifier: Apache-2.0
#include "controllers/replication/replica_plan.h"

#include <algorithm>
#include <tuple>

#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {

SharedList<core::v1::Pod> SurplusPods(SharedList<core::v1::Pod> live, std::size_t count) {
  std::ranges::sort(live, {}, [](const auto& pod) {
    return std::tuple(!pod->spec().node_name().empty(), pod->status().phase() == "Running",
                      IsConditionTrue(pod->status().conditions(), "Ready"),
                      -pod->metadata().creation_timestamp().seconds(),
                      std::string_view(pod->metadata().name()));
  });
  live.resize(std::min(count, live.size()));
  return live;
}

absl::Time ReplacementTime(const SharedList<core::v1::Pod>& finished, int replicas) {
  const std::size_t per_round = std::max(replicas, 1);
  if (finished.size() <= per_round) return absl::InfinitePast();
  absl::Time newest = absl::InfinitePast();
  for (const auto& pod : finished) {
    newest = std::max(newest, ToTime(pod->metadata().creation_timestamp()));
  }
  const std::size_t doublings = std::min<std::size_t>((finished.size() - 1) / per_round - 1, 9);
  return newest + std::min(absl::Seconds(1 << doublings), absl::Minutes(5));
}

ReplicaCounts CountReplicas(const core::v1::ReplicationController& owner,
                            const SharedList<core::v1::Pod>& live, absl::Time now) {
  const LabelSelector full = LabelSelector::Equal(owner.spec().template_().metadata().labels());
  const absl::Duration min_ready = absl::Seconds(owner.spec().min_ready_seconds());
  ReplicaCounts counts{.status = owner.status()};
  int labeled = 0;
  int ready = 0;
  int available = 0;
  for (const auto& pod : live) {
    if (full.Matches(pod->metadata().labels())) ++labeled;
    const auto* readiness = FindCondition(pod->status().conditions(), "Ready");
    if (readiness == nullptr || readiness->status() != "True") continue;
    ++ready;
    const absl::Time available_at = ToTime(readiness->last_transition_time()) + min_ready;
    if (min_ready == absl::ZeroDuration() || available_at <= now) {
      ++available;
    } else {
      counts.changes_at = std::min(counts.changes_at, available_at);
    }
  }
  counts.status.set_replicas(static_cast<int>(live.size()));
  counts.status.set_fully_labeled_replicas(labeled);
  counts.status.set_ready_replicas(ready);
  counts.status.set_available_replicas(available);
  counts.status.set_observed_generation(owner.metadata().generation());
  return counts;
}

}  // namespace keelson::controllers
