// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/common/pod_control.h"
#include "controllers/daemon_set/daemon_plan.h"
#include "controllers/revisions/history.h"
#include "keelson/controllers/sets.h"

namespace keelson {
namespace controllers {
namespace {

class DaemonSetKeeper {
 public:
  using Set = apps::v1::DaemonSet;

  explicit DaemonSetKeeper(Manager& manager)
      : clock_(manager.client().options().clock),
        events_(manager.client(), "daemonset-controller"),
        sets_(manager),
        nodes_(manager.GetCache<core::v1::Node>()),
        pods_(manager),
        control_(pods_, KindOf<Set>(), events_),
        history_(manager, KindOf<Set>(), events_) {}

  void Trigger(ObjectController& controller) const {
    pods_.Trigger(controller);
    history_.Trigger<Set>(controller);
  }

  // Every set is to look at the nodes again.
  std::vector<ObjectKey> OnNodeChange(const core::v1::Node& /*node*/) {
    ++node_changes_;
    std::vector<ObjectKey> keys;
    const SharedList<Set> sets = sets_.cache().List().value_or(SharedList<Set>());
    for (const auto& set : sets) keys.push_back(KeyOf(set->metadata()));
    return keys;
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Set& set) {
    if (set.metadata().has_deletion_timestamp()) return Next::OnChange();
    absl::Duration delay = absl::InfiniteDuration();
    const absl::Status result = Advance(ctx, set, delay);
    return UnlessOvertaken(result, delay);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& set) {
    memories_.Forget(set);
    return absl::OkStatus();
  }

 private:
  // With this, a pod's change costs work for the set's own nodes only.
  struct Memory {
    std::int64_t node_changes = -1;  // When the next two were worked out.
    core::v1::PodTemplateSpec pattern;
    std::vector<std::string> wanted;
    FailurePauses pauses;
  };

  absl::Status Advance(const Context& ctx, const Set& set, absl::Duration& delay) {
    const absl::Time now = clock_->Now();
    KEELSON_ASSIGN_OR_RETURN(auto recorded, history_.Record(ctx, RevisionSubject(set)));
    KEELSON_ASSIGN_OR_RETURN(const Pods pods, pods_.Claim(ctx, set));
    for (const auto& revision : recorded.older) {
      if (revision->data().raw() == recorded.newest->data().raw() &&
          !revision->metadata().has_deletion_timestamp()) {
        return MergeTwin(ctx, revision, *recorded.newest, pods);
      }
    }
    Memory& memory = memories_.Of(set.metadata());
    KEELSON_RETURN_IF_ERROR(Survey(set, memory));
    memory.pauses.Expire(now);
    const auto standing_on = [&](std::string_view name) {
      const auto node = nodes_.Get({"", std::string(name)});
      return node.ok() ? StandingOn(**node, memory.pattern.spec()) : DaemonStanding::kNoSuchNode;
    };
    const DaemonState state{set, DaemonVersion(set, *recorded.newest),
                            ArrangeDaemons(memory.wanted, pods, standing_on), now};
    const DaemonPlan plan = PlanDaemonSet(state, memory.pauses);
    delay = plan.wake - now;

    absl::Status result = Clear(ctx, state, plan.clear, memory.pauses);
    result.Update(control_.Delete(ctx, set.metadata(), plan.remove));
    result.Update(Create(ctx, state, memory.pattern, plan.create_on));
    result.Update(Report(ctx, state, recorded.collisions));
    result.Update(
        history_.Remove(ctx, SurplusDaemonRevisions(set, pods, std::move(recorded.older))));
    return result;
  }

  // Two controllers may each have recorded the template. The twin's going brings another turn.
  absl::Status MergeTwin(const Context& ctx, const Revisions::value_type& twin,
                         const apps::v1::ControllerRevision& kept, const Pods& pods) const {
    const auto relabel = [&](ObjectMeta& pod) {
      (*pod.mutable_labels())[kRevisionLabel] = std::string(DaemonHashOf(kept));
    };
    for (const auto& pod : pods) {
      if (RevisionOfPod(*pod) != DaemonHashOf(*twin)) continue;
      KEELSON_RETURN_IF_ERROR(pods_.EditMetadata(ctx, *pod, relabel).status());
    }
    return history_.Remove(ctx, {twin});
  }

  absl::Status Survey(const Set& set, Memory& memory) const {
    const std::int64_t changes = node_changes_;
    if (memory.node_changes == changes) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const SharedList<core::v1::Node> nodes, nodes_.List());
    memory.node_changes = changes;
    memory.pattern = DaemonTemplate(set);
    memory.wanted.clear();
    for (const auto& node : nodes) {
      if (StandingOn(*node, memory.pattern.spec()) != DaemonStanding::kWanted) continue;
      memory.wanted.push_back(node->metadata().name());
    }
    return absl::OkStatus();
  }

  absl::Status Clear(const Context& ctx, const DaemonState& state, Pods finished,
                     FailurePauses& pauses) const {
    if (std::ssize(finished) > PodControl::kBurst) finished.resize(PodControl::kBurst);
    for (const auto& pod : finished) {
      const std::string node(NodeOfDaemon(*pod));
      const std::string which =
          Cat(" daemon pod ", KeyOf(pod->metadata()).ToString(), " on node ", node);
      if (pod->status().phase() == "Failed") {
        pauses.NoteRemoval(node, state.now);
        events_.Warning(ctx, state.set, "FailedDaemonPod",
                        Cat("Found failed", which, ", will try to kill it"));
      } else {
        events_.Normal(ctx, state.set, "SucceededDaemonPod",
                       Cat("Found succeeded", which, ", will try to delete it"));
      }
    }
    return control_.Delete(ctx, state.set.metadata(), finished);
  }

  absl::Status Create(const Context& ctx, const DaemonState& state,
                      const core::v1::PodTemplateSpec& pattern,
                      const std::vector<std::string_view>& nodes) const {
    std::vector<core::v1::Pod> pods;
    for (const std::string_view node : nodes) {
      if (std::ssize(pods) == PodControl::kBurst) break;
      pods.push_back(PodFromTemplate(pattern, GvkOf(state.set), state.set.metadata()));
      state.version.PutOn(pods.back());
      AimAtNode(node, pods.back());
    }
    return control_.Create(ctx, state.set.metadata(), std::move(pods));
  }

  absl::Status Report(const Context& ctx, const DaemonState& state, std::int32_t collisions) const {
    apps::v1::DaemonSetStatus status = DaemonStatus(state);
    if (collisions > 0) status.set_collision_count(collisions);
    return sets_.SetStatus(ctx, state.set, std::move(status));
  }

  const std::shared_ptr<Clock> clock_;
  const EventRecorder events_;
  const Synced<Set> sets_;
  const Cache<core::v1::Node> nodes_;
  const Dependents<Set, core::v1::Pod> pods_;
  const PodControl control_;
  const RevisionHistory history_;
  std::atomic<std::int64_t> node_changes_ = 0;
  SetMemories<Memory> memories_;
};

}  // namespace
}  // namespace controllers

void AddDaemonSetController(Manager& manager, const ControllerOptions& options) {
  using controllers::DaemonSetKeeper;
  const auto keeper = std::make_shared<DaemonSetKeeper>(manager);
  ObjectController controller =
      Controller<apps::v1::DaemonSet>("daemonset", options,
                                      std::bind_front(&DaemonSetKeeper::Reconcile, keeper))
          .Watches<core::v1::Node>(std::bind_front(&DaemonSetKeeper::OnNodeChange, keeper),
                                   controllers::MayChangeStandings)
          .OnGone(std::bind_front(&DaemonSetKeeper::Forget, keeper));
  keeper->Trigger(controller);
  manager.Add(std::move(controller));
}

}  // namespace keelson
