// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/common/pod_control.h"
#include "controllers/revisions/history.h"
#include "controllers/stateful_set/identity.h"
#include "controllers/stateful_set/stateful_writer.h"
#include "keelson/controllers/sets.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

// "default/data-db", for the claims "data-db-0", "data-db-1", ...
std::vector<std::string> ClaimStemsOf(const Object& set) {
  const ObjectMeta& metadata = set.metadata();
  std::vector<std::string> stems;
  for (const auto& pattern : set.As<apps::v1::StatefulSet>().spec().volume_claim_templates()) {
    stems.push_back(
        Cat(metadata.namespace_(), "/", pattern.metadata().name(), "-", metadata.name()));
  }
  return stems;
}

// The set that would give one of its own pods that name.
std::vector<ObjectKey> StatefulSetNaming(const Object& pod) {
  const std::optional<OrdinalName> split = SplitOrdinal(pod.metadata().name());
  if (!split) return {};
  return {{pod.metadata().namespace_(), std::string(split->stem)}};
}

bool OwnerListChanged(const Object& before, const Object& after) {
  const auto& was = before.metadata().owner_references();
  const auto& is = after.metadata().owner_references();
  return !std::equal(was.begin(), was.end(), is.begin(), is.end(),
                     [](const auto& a, const auto& b) { return Equal(a, b); });
}

class StatefulSetKeeper {
 public:
  using Set = apps::v1::StatefulSet;
  using Claim = core::v1::PersistentVolumeClaim;

  explicit StatefulSetKeeper(Manager& manager)
      : clock_(manager.client().options().clock),
        pods_(manager),
        stores_{Synced<Set>(manager), pods_, Synced<Claim>(manager),
                EventRecorder(manager.client(), "statefulset-controller")},
        history_(manager, KindOf<Set>(), stores_.events),
        by_claim_stem_(stores_.sets.untyped().cache().AddIndex(ClaimStemsOf)) {}

  void Trigger(ObjectController& controller) const {
    pods_.Trigger(controller);
    history_.Trigger<Set>(controller);
    controller.triggers.push_back(
        {.kind = KindOf<core::v1::Pod>(), .keys = StatefulSetNaming, .when = OwnerListChanged});
    controller.triggers.push_back({.kind = KindOf<Claim>(),
                                   .keys = std::bind_front(SetsClaiming, by_claim_stem_),
                                   .when = OwnerListChanged});
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Set& set) {
    StatefulState state{.set = set,
                        .current = set.status().current_revision(),
                        .update = set.status().update_revision(),
                        .now = clock_->Now()};
    absl::Time wake = absl::InfiniteFuture();
    absl::Status result = ClaimPods(ctx, state);
    if (result.ok()) {
      result = set.metadata().has_deletion_timestamp() ? Report(ctx, set, StatefulStatus(state))
                                                       : Advance(ctx, state, wake);
    }
    return UnlessOvertaken(result, std::min(wake, NextStatefulAvailability(state)) - state.now);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& set) {
    pauses_.Forget(set);
    return absl::OkStatus();
  }

 private:
  static std::vector<ObjectKey> SetsClaiming(const ObjectIndex& by_stem, const Object& claim) {
    std::vector<ObjectKey> keys;
    const std::optional<OrdinalName> split = SplitOrdinal(claim.metadata().name());
    if (!split) return keys;
    const SharedList<Object> sets =
        by_stem.Find(Cat(claim.metadata().namespace_(), "/", split->stem))
            .value_or(SharedList<Object>());
    for (const auto& set : sets) keys.push_back(KeyOf(set->metadata()));
    return keys;
  }

  absl::Status ClaimPods(const Context& ctx, StatefulState& state) const {
    const auto is_member = [&](const core::v1::Pod& pod) {
      return OrdinalIn(state.set, pod).has_value();
    };
    KEELSON_ASSIGN_OR_RETURN(const Pods pods, pods_.Claim(ctx, state.set, is_member));
    for (const auto& pod : pods) {
      if (const auto ordinal = OrdinalIn(state.set, *pod)) state.pods[*ordinal] = pod;
    }
    return absl::OkStatus();
  }

  absl::Status Advance(const Context& ctx, StatefulState& state, absl::Time& wake) {
    const Set& set = state.set;
    KEELSON_ASSIGN_OR_RETURN(const auto recorded, history_.Record(ctx, RevisionSubject(set)));
    const apps::v1::ControllerRevision* current = recorded.newest.get();
    for (const auto& revision : recorded.older) {
      if (revision->metadata().name() == state.current) current = revision.get();
    }
    state.current = current->metadata().name();
    state.update = recorded.newest->metadata().name();

    FailurePauses& pauses = PausesOf(state);
    const auto find_claim = [this](const ObjectKey& key) {
      const auto claim = stores_.claims.Find(key);
      return std::shared_ptr<const ObjectMeta>(claim, claim ? &claim->metadata() : nullptr);
    };
    const StatefulPlan plan = PlanStatefulSet(state, find_claim, pauses, PodControl::kBurst);
    wake = plan.wake;
    absl::Status result = StatefulWriter(ctx, stores_, state, *current, pauses).Take(plan.steps);

    apps::v1::StatefulSetStatus status = StatefulStatus(state);
    status.set_collision_count(recorded.collisions);
    result.Update(Report(ctx, set, std::move(status)));
    result.Update(history_.Remove(ctx, SurplusStatefulRevisions(state, recorded.older)));
    return result;
  }

  FailurePauses& PausesOf(const StatefulState& state) {
    FailurePauses& pauses = pauses_.Of(state.set.metadata());
    pauses.Expire(state.now);
    for (const auto& [ordinal, pod] : state.pods) {
      if (IsActivePod(*pod) && IsReadyPod(*pod)) pauses.Forgive(pod->metadata().name());
    }
    return pauses;
  }

  // The status is all that remembers the current revision, so an edit of the set must not lose it.
  absl::Status Report(const Context& ctx, const Set& set,
                      apps::v1::StatefulSetStatus status) const {
    if (Equal(status, set.status())) return absl::OkStatus();
    Set reported = set;
    *reported.mutable_status() = status;
    absl::Status written = stores_.sets.UpdateStatus(ctx, reported).status();
    if (!IsConflict(written)) return written;
    KEELSON_ASSIGN_OR_RETURN(reported, stores_.Reread(ctx, set.metadata()));
    *status.mutable_conditions() = reported.status().conditions();
    *reported.mutable_status() = std::move(status);
    return stores_.sets.UpdateStatus(ctx, std::move(reported)).status();
  }

  const std::shared_ptr<Clock> clock_;
  const Dependents<Set, core::v1::Pod> pods_;
  const StatefulStores stores_;
  const RevisionHistory history_;
  const ObjectIndex by_claim_stem_;
  SetMemories<FailurePauses> pauses_;
};

}  // namespace
}  // namespace controllers

void AddStatefulSetController(Manager& manager, const ControllerOptions& options) {
  using controllers::StatefulSetKeeper;
  const auto keeper = std::make_shared<StatefulSetKeeper>(manager);
  ObjectController controller =
      Controller<apps::v1::StatefulSet>("statefulset", options,
                                        std::bind_front(&StatefulSetKeeper::Reconcile, keeper))
          .OnGone(std::bind_front(&StatefulSetKeeper::Forget, keeper));
  keeper->Trigger(controller);
  manager.Add(std::move(controller));
}

}  // namespace keelson
