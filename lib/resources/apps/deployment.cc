// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/meta/int_or_string.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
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

// The annotations count because they are copied to the replica sets.
bool DeploymentChanged(const apps::v1::Deployment& now, const apps::v1::Deployment& old) {
  return SpecChanged(now, old) || !Same(now.metadata().annotations(), old.metadata().annotations());
}

}  // namespace

ResourceDefinition DefineDeployments() {
  using T = apps::v1::Deployment;
  ResourceDefinition resource = Resource<T>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = DeploymentChanged,
      .write = {.prepare = DropDisabledPodFields<T>,
                .validate = ValidateDeployment,
                .warn = WarnOfNameAndPods<T>},
      .status = {.prepare = DropTerminatingReplicas<T>, .validate = ValidateDeploymentStatus},
      .table = {NameColumn(),
                {{"Ready"}, ReadyCell<T>},
                {{"Up-to-date"}, [](const T& d) { return d.status().updated_replicas(); }},
                {{"Available"}, [](const T& d) { return d.status().available_replicas(); }},
                AgeColumn(),
                {Wide("Containers"), ContainersCell<T>},
                {Wide("Images"), ImagesCell<T>},
                {Wide("Selector"), SelectorCell<T>}},
  };
  resource.status->metadata = StatusRules::Metadata::kLabelsIgnored;
  return resource;
}

absl::Status AddDeployments(Catalog& catalog) {
  using T = apps::v1::Deployment;
  return AddScalable(catalog, DefineDeployments(), SelectorText<T>);
}

}  // namespace keelson::resources
