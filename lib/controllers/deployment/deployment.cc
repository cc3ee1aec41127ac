// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/deployment.h"

#include <string>
#include <utility>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/common/pods.h"
#include "controllers/deployment/deployment_plan.h"
#include "controllers/deployment/progress.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

bool IsRecreated(const apps::v1::Deployment& deployment) {
  return deployment.spec().strategy().type() == "Recreate";
}

class Deployer {
  using Deployment = apps::v1::Deployment;
  using ReplicaSet = apps::v1::ReplicaSet;

 public:
  explicit Deployer(Manager& manager)
      : client_(manager.client()),
        events_(client_, "deployment-controller"),
        deployments_(manager),
        sets_(manager),
        pods_(manager) {}

  void Trigger(ObjectController& controller) const { sets_.Trigger(controller); }

  // The Deployment that may be waiting for this pod to end, of which no set's status tells.
  std::vector<ObjectKey> Awaiting(const core::v1::Pod& pod) const {
    const std::string& space = pod.metadata().namespace_();
    const meta::v1::OwnerReference* owner = ControllerOf(pod.metadata());
    if (owner == nullptr || owner->kind() != "ReplicaSet") return {};
    const auto set = sets_.Find({space, owner->name()});
    owner = set != nullptr && set->spec().replicas() == 0 ? ControllerOf(set->metadata()) : nullptr;
    const auto deployment = owner != nullptr ? deployments_.Find({space, owner->name()}) : nullptr;
    if (deployment == nullptr || !IsRecreated(*deployment)) return {};
    return {KeyOf(deployment->metadata())};
  }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Deployment& deployment) const {
    const absl::Time now = client_.options().clock->Now();
    const absl::StatusOr<ReplicaSets> sets = sets_.Claim(ctx, deployment);
    if (!sets.ok()) return UnlessOvertaken(sets.status());
    const DeploymentPlan plan = PlanDeployment(
        deployment, *sets, IsRecreated(deployment) ? Running(*sets) : ReplicaSets(), now);
    if (plan.created) {
      absl::Status made = sets_.Create(ctx, *plan.created).status();
      if (IsAlreadyExists(made)) made = GetOverCollision(ctx, deployment, *plan.created);
      if (!made.ok()) return NotCreated(ctx, deployment, *sets, *plan.created, made);
      TellOfScaling(ctx, deployment, *plan.created, 0);
    }
    absl::Status result = Change(ctx, deployment, plan);
    // A generation that is only half acted on is not yet observed; but a new set is told of once.
    if (plan.created || !IsOvertaken(result)) {
      result.Update(Report(ctx, deployment, plan.status, plan.revision));
    }
    return UnlessOvertaken(result, plan.wake_at - now);
  }

 private:
  ReplicaSets Running(const ReplicaSets& sets) const {
    ReplicaSets running;
    for (const auto& set : sets) {
      for (const auto& pod : pods_.Of(*set).value_or(Pods())) {
        if (api::HasFinished(pod->status())) continue;
        running.push_back(set);
        break;
      }
    }
    return running;
  }

  // Never OK, since `wanted` is not made. Being overtaken, as it is after a new collision count,
  // brings another turn.
  absl::Status GetOverCollision(const Context& ctx, const Deployment& deployment,
                                const ReplicaSet& wanted) const {
    const Api<ReplicaSet> api(client_, deployment.metadata().namespace_());
    const std::string& name = wanted.metadata().name();
    const absl::StatusOr<ReplicaSet> holder = api.Get(ctx, name);
    if (!holder.ok() && !IsNotFound(holder.status())) return holder.status();
    absl::Status taken = AlreadyExistsError(KindOf<ReplicaSet>().group_resource(), name);
    if (holder.ok() && IsOwnedBy(holder->metadata(), deployment.metadata())) {
      // Made by a request whose reply was lost, and about to show in the cache.
      if (IsSameTemplate(holder->spec().template_(), wanted.spec().template_())) return taken;
      KEELSON_RETURN_IF_ERROR(CheckAdmittedAsItIs(ctx, api, wanted));
    }
    apps::v1::DeploymentStatus status = deployment.status();
    status.set_collision_count(status.collision_count() + 1);
    KEELSON_RETURN_IF_ERROR(Report(ctx, deployment, status, ""));
    return taken;
  }

  // A set whose template is changed on its way in is not known again, and would be made without
  // end.
  static absl::Status CheckAdmittedAsItIs(const Context& ctx, const Api<ReplicaSet>& api,
                                          ReplicaSet set) {
    set.mutable_metadata()->clear_name();
    set.mutable_metadata()->set_generate_name("trial-");
    const absl::StatusOr<ReplicaSet> admitted = api.Create(ctx, set, {.dry_run = true});
    if (!admitted.ok()) return admitted.status();
    if (IsSameTemplate(admitted->spec().template_(), set.spec().template_())) {
      return absl::OkStatus();
    }
    return absl::FailedPreconditionError(
        Cat("admission changes its template, but not the Deployment's: ",
            ToString(Diff(set.spec().template_(), admitted->spec().template_()))));
  }

  absl::StatusOr<Next> NotCreated(const Context& ctx, const Deployment& deployment,
                                  const ReplicaSets& sets, const ReplicaSet& wanted,
                                  const absl::Status& error) const {
    if (IsOvertaken(error) || ctx.done()) return UnlessOvertaken(error);
    const std::string message = Cat("Failed to create new replica set ",
                                    Quote(wanted.metadata().name()), ": ", error.message());
    events_.Warning(ctx, deployment, "ReplicaSetCreateError", message);
    const apps::v1::DeploymentStatus status = StatusOfRefusedDeployment(
        deployment, LineageOf(deployment, sets), message, client_.options().clock->Now());
    Report(ctx, deployment, status, "").IgnoreError();  // It is retried with the creation.
    return error;
  }

  absl::Status Change(const Context& ctx, const Deployment& deployment,
                      const DeploymentPlan& plan) const {
    if (plan.cannot_resize) {
      events_.Warning(
          ctx, deployment, "FailedScale",
          "The Recreate strategy cannot scale while several replica sets have replicas: "
          "restore spec.replicas, or use RollingUpdate");
    }
    for (const DeploymentPlan::Change& change : plan.changed) {
      absl::Status written = sets_.Update(ctx, change.set).status();
      if (!written.ok() && !IsOvertaken(written) && !ctx.done()) {
        events_.Warning(ctx, deployment, "FailedScale",
                        Cat("Failed to update replica set ", Quote(change.set.metadata().name()),
                            ": ", written.message()));
      }
      if (!written.ok()) return written;
      TellOfScaling(ctx, deployment, change.set, change.replicas_before);
    }
    for (const auto& set : plan.expired) KEELSON_RETURN_IF_ERROR(sets_.Delete(ctx, *set));
    return absl::OkStatus();
  }

  void TellOfScaling(const Context& ctx, const Deployment& deployment, const ReplicaSet& set,
                     std::int32_t before) const {
    const std::int32_t after = set.spec().replicas();
    if (after == before) return;
    events_.Normal(ctx, deployment, "ScalingReplicaSet",
                   Cat("Scaled ", after > before ? "up" : "down", " replica set ",
                       set.metadata().name(), " from ", before, " to ", after));
  }

  // The revision goes with the status, since any other write of an annotation is a new generation.
  absl::Status Report(const Context& ctx, const Deployment& deployment,
                      const apps::v1::DeploymentStatus& status, const std::string& revision) const {
    const StringMap& annotations = deployment.metadata().annotations();
    const auto noted = annotations.find(kDeploymentRevision);
    const bool revised =
        !revision.empty() && (noted == annotations.end() || noted->second != revision);
    if (!revised && Equal(status, deployment.status())) return absl::OkStatus();
    Deployment reported = deployment;
    *reported.mutable_status() = status;
    if (revised)
      (*reported.mutable_metadata()->mutable_annotations())[kDeploymentRevision] = revision;
    return deployments_.UpdateStatus(ctx, std::move(reported)).status();
  }

  const Client client_;
  const EventRecorder events_;
  const Synced<Deployment> deployments_;
  const Dependents<Deployment, ReplicaSet> sets_;
  const Dependents<ReplicaSet, core::v1::Pod> pods_;
};

}  // namespace
}  // namespace controllers

void AddDeploymentController(Manager& manager, const ControllerOptions& options) {
  using controllers::Deployer;
  const auto self = std::make_shared<Deployer>(manager);
  ObjectController controller =
      Controller<apps::v1::Deployment>("deployment", options,
                                       std::bind_front(&Deployer::Reconcile, self))
          .Watches<core::v1::Pod>(std::bind_front(&Deployer::Awaiting, self));
  self->Trigger(controller);
  manager.Add(std::move(controller));
}

}  // namespace keelson
