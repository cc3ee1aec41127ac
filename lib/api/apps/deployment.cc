// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "api/core/pod_spec.h"
#include "api/core/workload.h"
#include "keelson/meta/int_or_string.h"

namespace keelson::rules {
namespace {

void ValidateDeploymentStrategy(const apps::v1::DeploymentStrategy& strategy, const Field& field) {
  const Field rolling = field / "rollingUpdate";
  if (!field.OneOf(strategy.type(), {"Recreate", "RollingUpdate"})) return;
  if (strategy.type() == "Recreate") {
    if (strategy.has_rolling_update()) {
      rolling.Forbidden("may not be specified when strategy `type` is 'Recreate'");
    }
    return;
  }
  const apps::v1::RollingUpdateDeployment& limits = strategy.rolling_update();
  (rolling / "maxUnavailable").CountOrPercent(limits.max_unavailable(), /*capped=*/true);
  (rolling / "maxSurge").CountOrPercent(limits.max_surge(), /*capped=*/false);
  if (IsZeroCount(limits.max_unavailable()) && IsZeroCount(limits.max_surge())) {
    (rolling / "maxUnavailable")
        .Invalid(limits.max_unavailable(), "may not be 0 when `maxSurge` is 0");
  }
}

}  // namespace

void DefaultDeployment(apps::v1::Deployment& deployment) {
  apps::v1::DeploymentSpec& spec = *deployment.mutable_spec();
  if (spec.strategy().type() == "RollingUpdate") {
    apps::v1::RollingUpdateDeployment& limits = *spec.mutable_strategy()->mutable_rolling_update();
    if (!limits.has_max_unavailable()) *limits.mutable_max_unavailable() = MakeIntOrString("25%");
    if (!limits.has_max_surge()) *limits.mutable_max_surge() = MakeIntOrString("25%");
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void ValidateDeployment(const apps::v1::Deployment& deployment, const apps::v1::Deployment* old,
                        const Field& root) {
  const apps::v1::DeploymentSpec& spec = deployment.spec();
  const Field field = root / "spec";
  ValidateReplicatedPods(SelectorOf(spec), spec.template_(), StoredTemplate(old), field);
  ValidateDeploymentStrategy(spec.strategy(), field / "strategy");
  if (spec.progress_deadline_seconds() <= spec.min_ready_seconds()) {
    (field / "progressDeadlineSeconds")
        .Invalid(spec.progress_deadline_seconds(), "must be greater than minReadySeconds");
  }
}

void ValidateDeploymentStatus(const apps::v1::Deployment& deployment,
                              const apps::v1::Deployment* old, const Field& root) {
  const apps::v1::DeploymentStatus& status = deployment.status();
  const Field field = root / "status";
  ValidateReplicaCounts(status, field);
  ValidatePartOf(status.updated_replicas(), status.replicas(), "status.replicas",
                 field / "updatedReplicas");
  (field / "terminatingReplicas").NonNegative(status.terminating_replicas());
  ValidateCollisionCount(status, old->status(), field);
}

}  // namespace keelson::rules
