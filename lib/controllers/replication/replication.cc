// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/replication.h"

#include <algorithm>

#include "controllers/common/dependents.h"
#include "controllers/common/pod_control.h"
#include "controllers/replication/replica_plan.h"
#include "keelson/controller/conditions.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

using core::v1::ReplicationController;

class Replicator {
 public:
  explicit Replicator(Manager& manager)
      : clock_(manager.client().options().clock),
        owners_(manager),
        pods_(manager),
        control_(pods_, KindOf<ReplicationController>(),
                 EventRecorder(manager.client(), "replication-controller")) {}

  void Trigger(ObjectController& controller) const { pods_.Trigger(controller); }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const ReplicationController& owner) const {
    const absl::Time now = clock_->Now();
    const absl::StatusOr<Pods> owned = pods_.Claim(ctx, owner, pods_.Any, IsActivePod);
    if (!owned.ok()) return UnlessOvertaken(owned.status());
    Pods live;
    Pods finished;
    for (const auto& pod : *owned) {
      if (pod->metadata().has_deletion_timestamp()) continue;
      (api::HasFinished(pod->status()) ? finished : live).push_back(pod);
    }
    ReplicaCounts counts = CountReplicas(owner, live, now);
    const bool ending = owner.metadata().has_deletion_timestamp();
    const int missing = ending ? 0 : owner.spec().replicas() - counts.status.replicas();
    const absl::Time replace_at = ReplacementTime(finished, owner.spec().replicas());
    absl::Status scaled;
    if (missing < 0) {
      scaled = control_.Delete(ctx, owner.metadata(), SurplusPods(live, -missing));
    } else if (missing > 0 && replace_at <= now) {
      const core::v1::Pod pod =
          PodFromTemplate(owner.spec().template_(), GvkOf(owner), owner.metadata());
      scaled = control_.Create(ctx, owner.metadata(),
                               std::vector(std::min(missing, PodControl::kBurst), pod));
    } else if (missing > 0) {
      counts.changes_at = std::min(counts.changes_at, replace_at);
    }
    if (scaled.ok()) {
      RemoveCondition(*counts.status.mutable_conditions(), "ReplicaFailure");
    } else if (!ctx.done() && !IsConditionTrue(counts.status.conditions(), "ReplicaFailure")) {
      // The first message stays: each names another generated pod, and a write causes a retry.
      SetCondition(*counts.status.mutable_conditions(),
                   {"ReplicaFailure", true, missing < 0 ? "FailedDelete" : "FailedCreate",
                    std::string(scaled.message())},
                   now);
    }
    if (!Equal(counts.status, owner.status())) {
      ReplicationController reported = owner;
      *reported.mutable_status() = std::move(counts.status);
      scaled.Update(owners_.UpdateStatus(ctx, std::move(reported)).status());
    }
    return UnlessOvertaken(scaled, counts.changes_at - now);
  }

 private:
  const std::shared_ptr<Clock> clock_;
  const Synced<ReplicationController> owners_;
  const Dependents<ReplicationController, core::v1::Pod> pods_;
  const PodControl control_;
};

}  // namespace
}  // namespace controllers

absl::Status AddReplicationController(Manager& manager,
                                      const ReplicationControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  const auto replicator = std::make_shared<controllers::Replicator>(manager);
  ObjectController controller = Controller<core::v1::ReplicationController>(
      "replication", {.workers = options.workers, .backoff = options.backoff},
      std::bind_front(&controllers::Replicator::Reconcile, replicator));
  replicator->Trigger(controller);
  manager.Add(std::move(controller));
  return absl::OkStatus();
}

}  // namespace keelson
