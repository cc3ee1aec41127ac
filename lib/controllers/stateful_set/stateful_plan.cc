// SPDX-License-Identifier: Apache-2.0
#include "controllers/stateful_set/stateful_plan.h"

#include <bit>
#include <set>
#include <utility>

#include "controllers/stateful_set/identity.h"
#include "controllers/stateful_set/retention.h"

namespace keelson::controllers {
namespace {

bool IsRunningAndReady(const core::v1::Pod& pod) {
  return pod.status().phase() == "Running" && IsReadyPod(pod);
}

bool IsAvailableMember(const StatefulState& state, const core::v1::Pod& pod) {
  return IsRunningAndReady(pod) &&
         AvailableAt(pod, state.set.spec().min_ready_seconds()) <= state.now;
}

class StatefulPlanner {
 public:
  StatefulPlanner(const StatefulState& state, StatefulClaimFinder claims,
                  const FailurePauses& pauses)
      : state_(state),
        spec_(state.set.spec()),
        claims_(claims),
        pauses_(pauses),
        ordered_(spec_.pod_management_policy() != "Parallel") {}

  StatefulPlan Plan(int burst) && {
    if (KeepReplicas(burst) && ScaleDown()) Roll();
    return std::move(plan_);
  }

 private:
  using Act = StatefulStep::Act;

  // Kubernetes replaces a failed pod at once, for ever. Where a node refuses each at once, a
  // simulated cluster would then never come to rest.
  static constexpr int kUnpausedFailures = 5;

  // This and ScaleDown return whether the next stage may go on.
  bool KeepReplicas(int burst) {
    for (std::uint32_t index = 0; std::cmp_less(index, spec_.replicas()); ++index) {
      wave_ = static_cast<int>(std::bit_width(index + 1));  // 1, 2, 4, ... pods.
      const std::int64_t ordinal = std::int64_t{spec_.ordinals().start()} + index;
      const core::v1::Pod* pod = PodAt(ordinal);
      if (pod == nullptr) {
        Fill(ordinal);
        if (ordered_ || made_ == burst) return false;
      } else if (!Keep(ordinal, *pod) && ordered_) {
        return false;
      }
    }
    return true;
  }

  void Fill(std::int64_t ordinal) {
    ObjectMeta unborn;
    unborn.set_name(StatefulPodName(state_.set, ordinal));
    const ClaimRetention retention(state_.set, unborn, ordinal);
    for (const auto& pattern : spec_.volume_claim_templates()) {
      const auto claim = claims_(StatefulClaimKey(state_.set, pattern, ordinal));
      if (claim != nullptr && retention.IsStale(*claim)) return Add(Act::kAwaitClaim, ordinal);
    }
    ++made_;
    Add(IsHeldBack(ordinal) ? Act::kRestore : Act::kCreate, ordinal);
  }

  // With no partition given, the pods that the update has not reached come back as they were.
  bool IsHeldBack(std::int64_t ordinal) const {
    const auto& strategy = spec_.update_strategy();
    if (strategy.type() != "RollingUpdate" || state_.current == state_.update) return false;
    return ordinal - spec_.ordinals().start() < (strategy.has_rolling_update()
                                                     ? strategy.rolling_update().partition()
                                                     : state_.set.status().current_replicas());
  }

  // Returns whether the pod is sound.
  bool Keep(std::int64_t ordinal, const core::v1::Pod& pod) {
    if (api::HasFinished(pod.status())) {
      if (!pod.metadata().has_deletion_timestamp()) Clear(ordinal, pod);
      return false;
    }
    if (pod.status().phase() == "Pending" && LacksClaims(ordinal)) Add(Act::kProvide, ordinal);
    const bool sound = IsSound(pod);
    if (!sound && ordered_) return false;
    if (!HasIdentity(state_.set, pod)) Add(Act::kMend, ordinal);
    Retain(ordinal, pod);
    return sound;
  }

  void Clear(std::int64_t ordinal, const core::v1::Pod& pod) {
    const absl::Time due = pauses_.DueAt(pod.metadata().name(), kUnpausedFailures);
    if (due <= state_.now) return Add(Act::kClear, ordinal);
    plan_.wake = std::min(plan_.wake, due);
  }

  bool LacksClaims(std::int64_t ordinal) const {
    for (const auto& pattern : spec_.volume_claim_templates()) {
      const auto claim = claims_(StatefulClaimKey(state_.set, pattern, ordinal));
      if (claim == nullptr || claim->has_deletion_timestamp()) return true;
    }
    return false;
  }

  void Retain(std::int64_t ordinal, const core::v1::Pod& pod) {
    const ClaimRetention retention(state_.set, pod.metadata(), ordinal);
    for (const auto& pattern : spec_.volume_claim_templates()) {
      const auto claim = claims_(StatefulClaimKey(state_.set, pattern, ordinal));
      if (claim != nullptr && !retention.IsApplied(*claim)) return Add(Act::kRetain, ordinal);
    }
  }

  // A pod's claims get their owners before it goes, since they are not looked at afterwards.
  bool ScaleDown() {
    std::vector<std::int64_t> surplus;  // The highest first.
    int unsound = 0;
    ++wave_;
    for (auto one = state_.pods.rbegin(); one != state_.pods.rend(); ++one) {
      if (WantsOrdinal(state_.set, one->first)) continue;
      surplus.push_back(one->first);
      if (!IsSound(*one->second)) ++unsound;
      Retain(one->first, *one->second);
    }
    ++wave_;
    for (const std::int64_t ordinal : surplus) {
      const core::v1::Pod& pod = *PodAt(ordinal);
      // In order, one that is not sound may go only if all the others are.
      const bool may_go = !ordered_ || IsSound(pod) || unsound == 1;
      if (may_go && !pod.metadata().has_deletion_timestamp()) Add(Act::kRemove, ordinal);
      if (ordered_) return false;
    }
    return true;
  }

  void Roll() {
    if (spec_.update_strategy().type() != "RollingUpdate") return;
    ++wave_;
    const std::int64_t first = spec_.ordinals().start();
    const std::int64_t last_held = first + spec_.update_strategy().rolling_update().partition() - 1;
    for (std::int64_t ordinal = first + spec_.replicas() - 1; ordinal > last_held; --ordinal) {
      const core::v1::Pod* pod = PodAt(ordinal);
      if (pod == nullptr || !IsActivePod(*pod)) return;
      if (RevisionOfPod(*pod) != state_.update) return Add(Act::kReplace, ordinal);
      if (!IsSound(*pod)) return;
    }
  }

  const core::v1::Pod* PodAt(std::int64_t ordinal) const {
    const auto found = state_.pods.find(ordinal);
    return found == state_.pods.end() ? nullptr : found->second.get();
  }

  bool IsSound(const core::v1::Pod& pod) const {
    return IsAvailableMember(state_, pod) && !pod.metadata().has_deletion_timestamp();
  }

  void Add(Act act, std::int64_t ordinal) { plan_.steps.push_back({act, ordinal, wave_}); }

  const StatefulState& state_;
  const apps::v1::StatefulSetSpec& spec_;
  const StatefulClaimFinder claims_;
  const FailurePauses& pauses_;
  const bool ordered_;
  StatefulPlan plan_;
  int wave_ = 0;
  int made_ = 0;
};

}  // namespace

StatefulPlan PlanStatefulSet(const StatefulState& state, StatefulClaimFinder claims,
                             const FailurePauses& pauses, int burst) {
  return StatefulPlanner(state, claims, pauses).Plan(burst);
}

apps::v1::StatefulSetStatus StatefulStatus(const StatefulState& state) {
  int ready = 0;
  int available = 0;
  int current = 0;
  int updated = 0;
  for (const auto& [ordinal, pod] : state.pods) {
    if (IsRunningAndReady(*pod)) ++ready;
    if (IsAvailableMember(state, *pod)) ++available;
    if (pod->metadata().has_deletion_timestamp()) continue;
    if (RevisionOfPod(*pod) == state.current) ++current;
    if (RevisionOfPod(*pod) == state.update) ++updated;
  }
  const apps::v1::StatefulSetSpec& spec = state.set.spec();
  const int all = static_cast<int>(state.pods.size());
  const bool rolled_out = spec.update_strategy().type() == "RollingUpdate" &&
                          all == spec.replicas() && updated == all && ready == all;
  apps::v1::StatefulSetStatus status = state.set.status();
  status.set_observed_generation(state.set.metadata().generation());
  status.set_replicas(all);
  status.set_ready_replicas(ready);
  status.set_available_replicas(available);
  status.set_current_replicas(rolled_out ? updated : current);
  status.set_updated_replicas(updated);
  status.set_current_revision(rolled_out ? state.update : state.current);
  status.set_update_revision(state.update);
  return status;
}

absl::Time NextStatefulAvailability(const StatefulState& state) {
  absl::Time next = absl::InfiniteFuture();
  for (const auto& [ordinal, pod] : state.pods) {
    const absl::Time at = AvailableAt(*pod, state.set.spec().min_ready_seconds());
    if (at > state.now) next = std::min(next, at);
  }
  return next;
}

Revisions SurplusStatefulRevisions(const StatefulState& state, Revisions older) {
  const int limit = state.set.spec().revision_history_limit();
  if (limit < 0 || std::ssize(older) <= limit) return {};
  std::set<std::string_view> in_use = {state.current};
  for (const auto& [ordinal, pod] : state.pods) in_use.insert(RevisionOfPod(*pod));
  std::erase_if(older, [&](const auto& one) { return in_use.contains(one->metadata().name()); });
  older.resize(std::max<std::ptrdiff_t>(std::ssize(older) - limit, 0));
  return older;
}

}  // namespace keelson::controllers
