// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/replication.h"

#include <algorithm>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/common/pod_control.h"
#include "controllers/replication/replica_plan.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace controllers {
namespace {

std::vector<std::string> UidOfItsController(const Object& object) {
  const meta::v1::OwnerReference* controller = ControllerOf(object.metadata());
  if (controller == nullptr) return {};
  return {controller->uid()};
}

// Owner is a ReplicaSet or a ReplicationController.
template <MessageType Owner>
class Replicator {
 public:
  Replicator(Manager& manager, const std::string& component)
      : clock_(manager.client().options().clock),
        events_(manager.client(), component),
        owners_(manager),
        by_controller_(owners_.untyped().cache().AddIndex(UidOfItsController)),
        pods_(manager),
        control_(pods_, KindOf<Owner>(), events_) {}

  void Trigger(ObjectController& controller) const { pods_.Trigger(controller); }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Owner& owner) const {
    const absl::Time now = clock_->Now();
    const absl::StatusOr<Pods> owned = pods_.Claim(ctx, owner, pods_.Any, IsActivePod);
    if (!owned.ok()) return UnlessOvertaken(owned.status());
    ReplicaPlan plan;
    if (!owner.metadata().has_deletion_timestamp()) {
      plan = PlanReplicas(owner.spec().replicas(), *owned, [&] { return KinOf(owner); }, now);
    }
    // A loss is told before it is made good, since a Deployment takes the replacement for progress.
    const bool tells_loss = plan.missing > 0 && owner.status().conditions().empty() &&
                            owner.status().observed_generation() == owner.metadata().generation() &&
                            owner.status().replicas() > owner.spec().replicas() - plan.missing;
    absl::Status result = tells_loss ? absl::OkStatus() : Scale(ctx, owner, plan);

    // Counted afterwards, which spares a write, and makes `observedGeneration` mean "done".
    KEELSON_ASSIGN_OR_RETURN(const Pods scaled, pods_.Of(owner));
    const ReplicaCounts counts = CountReplicas(scaled, owner.spec().template_().metadata().labels(),
                                               owner.spec().min_ready_seconds(), now);
    result.Update(Report(ctx, owner, counts, plan.missing > 0, result));
    const absl::Duration delay = std::min(counts.changes_at, plan.held_until) - now;
    // A back-off of minutes must not hold back the news that a pod is available.
    if (!result.ok() && delay != absl::InfiniteDuration()) {
      return Next::After(std::min(delay, absl::Seconds(5)));
    }
    return UnlessOvertaken(result, delay);
  }

 private:
  Pods KinOf(const Owner& owner) const {
    Pods kin;
    const meta::v1::OwnerReference* controller = ControllerOf(owner.metadata());
    if (controller == nullptr) return kin;
    for (const auto& sibling :
         by_controller_.Find(controller->uid()).value_or(SharedList<Object>())) {
      const Pods pods = pods_.Of(sibling->template As<Owner>()).value_or(Pods());
      kin.insert(kin.end(), pods.begin(), pods.end());
    }
    return kin;
  }

  absl::Status Scale(const Context& ctx, const Owner& owner, const ReplicaPlan& plan) const {
    if (plan.held_until != absl::InfiniteFuture()) {
      events_.Warning(ctx, owner, "BackOff",
                      "Back-off replacing failed pods: too many have failed. Delete them to have "
                      "replacements at once");
    }
    if (!plan.surplus.empty()) return control_.Delete(ctx, owner.metadata(), plan.surplus);
    if (plan.missing == 0) return absl::OkStatus();
    const core::v1::Pod pod =
        PodFromTemplate(owner.spec().template_(), GvkOf(owner), owner.metadata());
    return control_.Create(ctx, owner.metadata(),
                           std::vector(std::min(plan.missing, PodControl::kBurst), pod));
  }

  absl::Status Report(const Context& ctx, const Owner& owner, const ReplicaCounts& counts,
                      bool growing, const absl::Status& scaled) const {
    auto status = owner.status();
    status.set_replicas(counts.replicas);
    status.set_fully_labeled_replicas(counts.fully_labeled);
    status.set_ready_replicas(counts.ready);
    status.set_available_replicas(counts.available);
    status.set_observed_generation(owner.metadata().generation());
    if (scaled.ok() || IsNamespaceTerminating(scaled)) {
      RemoveCondition(*status.mutable_conditions(), "ReplicaFailure");
    } else if (!IsConditionTrue(status.conditions(), "ReplicaFailure")) {
      // The first message stays: each names another generated pod, and a write causes a retry.
      SetCondition(*status.mutable_conditions(),
                   {"ReplicaFailure", true, growing ? "FailedCreate" : "FailedDelete",
                    Cat(scaled.message())},
                   clock_->Now());
    }
    return owners_.SetStatus(ctx, owner, std::move(status));
  }

  const std::shared_ptr<Clock> clock_;
  const EventRecorder events_;
  const Synced<Owner> owners_;
  const ObjectIndex by_controller_;
  const Dependents<Owner, core::v1::Pod> pods_;
  const PodControl control_;
};

template <MessageType Owner>
void AddReplicator(Manager& manager, const std::string& name, const ControllerOptions& options) {
  const auto self = std::make_shared<Replicator<Owner>>(manager, name + "-controller");
  ObjectController controller =
      Controller<Owner>(name, options, std::bind_front(&Replicator<Owner>::Reconcile, self));
  self->Trigger(controller);
  manager.Add(std::move(controller));
}

}  // namespace
}  // namespace controllers

void AddReplicaSetController(Manager& manager, const ControllerOptions& options) {
  controllers::AddReplicator<apps::v1::ReplicaSet>(manager, "replicaset", options);
}

absl::Status AddReplicationController(Manager& manager,
                                      const ReplicationControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  controllers::AddReplicator<core::v1::ReplicationController>(
      manager, "replication", {.workers = options.workers, .backoff = options.backoff});
  return absl::OkStatus();
}

}  // namespace keelson
