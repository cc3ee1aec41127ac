// SPDX-License-Identifier: Apache-2.0
#include "controllers/deployment/deployment_plan.h"

#include <memory>
#include <utility>

#include "base/strings.h"
#include "controllers/deployment/progress.h"
#include "controllers/deployment/sizing.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {
namespace {

bool OldPodsRun(const Lineage& lineage, const ReplicaSets& running) {
  for (const auto& set : running) {
    if (!lineage.current || set != lineage.sets[*lineage.current].set) return true;
  }
  return false;
}

RolloutStep AdvanceRollout(const apps::v1::Deployment& deployment, const RolloutBounds& bounds,
                           const ReplicaSets& running, Lineage& lineage) {
  if (!bounds.rolling && (!EmptyOldSets(lineage) || OldPodsRun(lineage, running))) {
    return RolloutStep::kOngoing;
  }
  const bool begins = !lineage.current;
  if (begins) {
    lineage.current = lineage.sets.size();
    lineage.sets.push_back(
        {std::make_shared<apps::v1::ReplicaSet>(NewReplicaSet(deployment)), 0, true});
  }
  if (bounds.rolling) {
    RollSets(bounds, lineage);
  } else {
    lineage.sets[*lineage.current].size = bounds.replicas;
  }
  return begins ? RolloutStep::kBegun : RolloutStep::kOngoing;
}

bool IsResizedSet(const SizedSet& one) {
  return one.restamp || one.size != one.set->spec().replicas();
}

// The annotations are what a later change of `replicas` is found by, and divided by.
apps::v1::ReplicaSet WithItsSize(const RolloutBounds& bounds, const SizedSet& one) {
  apps::v1::ReplicaSet set = *one.set;
  if (!IsResizedSet(one)) return set;
  set.mutable_spec()->set_replicas(static_cast<std::int32_t>(one.size));
  StringMap& annotations = *set.mutable_metadata()->mutable_annotations();
  annotations[kDesiredReplicas] = Cat(bounds.replicas);
  annotations[kMaxReplicas] = Cat(bounds.most);
  return set;
}

void PlanSetChange(const SizedSet& one, apps::v1::ReplicaSet wanted, DeploymentPlan& plan) {
  if (Equal(wanted, *one.set)) return;
  plan.changed.push_back({std::move(wanted), one.set->spec().replicas()});
}

void PlanSetWrites(const apps::v1::Deployment& deployment, const RolloutBounds& bounds,
                   const Lineage& lineage, RolloutStep step, DeploymentPlan& plan) {
  if (lineage.current) {
    const SizedSet& current = lineage.sets[*lineage.current];
    apps::v1::ReplicaSet set = WithItsSize(bounds, current);
    MarkAsCurrent(deployment, lineage, set);
    if (const auto revision = NumberNoted(set, kDeploymentRevision)) plan.revision = Cat(*revision);
    if (step == RolloutStep::kBegun) {
      plan.created = std::move(set);
    } else {
      PlanSetChange(current, std::move(set), plan);
    }
  }
  for (const SizedSet& one : lineage.sets) {
    if (lineage.IsOld(one) && IsResizedSet(one)) PlanSetChange(one, WithItsSize(bounds, one), plan);
  }
}

}  // namespace

DeploymentPlan PlanDeployment(const apps::v1::Deployment& deployment, const ReplicaSets& sets,
                              const ReplicaSets& running, absl::Time now) {
  const apps::v1::DeploymentSpec& spec = deployment.spec();
  const RolloutBounds bounds = BoundsOfRollout(spec);
  Lineage lineage = LineageOf(deployment, sets);
  DeploymentPlan plan;
  if (deployment.metadata().has_deletion_timestamp()) {
    plan.status = StatusOfDeployment(deployment, lineage, RolloutStep::kNone, now);
    return plan;
  }
  RolloutStep step = RolloutStep::kNone;
  if (const bool resized = AwaitsResize(bounds, lineage); resized || spec.paused()) {
    plan.cannot_resize = !ResizeSets(bounds, lineage) && resized;
  } else {
    step = AdvanceRollout(deployment, bounds, running, lineage);
  }
  PlanSetWrites(deployment, bounds, lineage, step, plan);
  plan.status = StatusOfDeployment(deployment, lineage, step, now);
  const bool advanced = step != RolloutStep::kNone;
  if (advanced) plan.wake_at = ProgressDeadlineOf(spec, plan.status);
  if (spec.paused() || (advanced && lineage.current && IsRolledOut(spec, plan.status))) {
    plan.expired = ExpiredSets(deployment, lineage);
  }
  // A pause may have picked one of them to grow.
  for (const auto& set : plan.expired) {
    std::erase_if(plan.changed, [&](const DeploymentPlan::Change& change) {
      return change.set.metadata().name() == set->metadata().name();
    });
  }
  return plan;
}

}  // namespace keelson::controllers
