// SPDX-License-Identifier: Apache-2.0
//
// Of the kinds that run pods from a template.
#include <cstdint>
#include <limits>

#include "api/defaults/defaults.h"
#include "keelson/api/annotations.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::api {
namespace {

void DefaultReplicationController(core::v1::ReplicationController& controller) {
  core::v1::ReplicationControllerSpec& spec = *controller.mutable_spec();
  if (!spec.has_template_()) return;
  const auto& labels = spec.template_().metadata().labels();
  if (spec.selector().empty()) *spec.mutable_selector() = labels;
  if (controller.metadata().labels().empty()) {
    *controller.mutable_metadata()->mutable_labels() = labels;
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void DefaultDeployment(apps::v1::Deployment& deployment) {
  apps::v1::DeploymentSpec& spec = *deployment.mutable_spec();
  if (spec.strategy().type() == "RollingUpdate") {
    apps::v1::RollingUpdateDeployment& limits = *spec.mutable_strategy()->mutable_rolling_update();
    if (!limits.has_max_unavailable()) *limits.mutable_max_unavailable() = MakeIntOrString("25%");
    if (!limits.has_max_surge()) *limits.mutable_max_surge() = MakeIntOrString("25%");
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void DefaultReplicaSet(apps::v1::ReplicaSet& set) {
  DefaultPodTemplate(*set.mutable_spec()->mutable_template_());
}

void DefaultStatefulSet(apps::v1::StatefulSet& set) {
  apps::v1::StatefulSetSpec& spec = *set.mutable_spec();
  apps::v1::StatefulSetUpdateStrategy& strategy = *spec.mutable_update_strategy();
  if (strategy.type().empty()) {
    strategy.set_type("RollingUpdate");
    strategy.mutable_rolling_update();
  }
  if (strategy.type() == "RollingUpdate" && strategy.has_rolling_update() &&
      !strategy.rolling_update().has_partition()) {
    strategy.mutable_rolling_update()->set_partition(0);
  }
  for (core::v1::PersistentVolumeClaim& claim : *spec.mutable_volume_claim_templates()) {
    DefaultClaimSpec(*claim.mutable_spec());
    if (claim.status().phase().empty()) claim.mutable_status()->set_phase("Pending");
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void DefaultDaemonSet(apps::v1::DaemonSet& set) {
  set.mutable_metadata()->mutable_annotations()->insert({kTemplateGeneration, "0"});
  apps::v1::DaemonSetSpec& spec = *set.mutable_spec();
  const bool rolling = spec.update_strategy().type() == "RollingUpdate";
  if (rolling || spec.update_strategy().has_rolling_update()) {
    auto& limits = *spec.mutable_update_strategy()->mutable_rolling_update();
    if (!limits.has_max_unavailable())
      *limits.mutable_max_unavailable() = MakeIntOrString(rolling ? 1 : 0);
    if (!limits.has_max_surge()) *limits.mutable_max_surge() = MakeIntOrString(0);
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void DefaultJob(batch::v1::Job& job) {
  batch::v1::JobSpec& spec = *job.mutable_spec();
  if (!spec.has_parallelism()) {
    spec.set_parallelism(1);
    if (!spec.has_completions()) spec.set_completions(1);
  }
  if (!spec.has_backoff_limit()) {
    spec.set_backoff_limit(
        spec.has_backoff_limit_per_index() ? std::numeric_limits<std::int32_t>::max() : 6);
  }
  if (!spec.has_completion_mode()) spec.set_completion_mode("NonIndexed");
  if (!spec.has_suspend()) spec.set_suspend(false);
  if (!spec.has_manual_selector()) spec.set_manual_selector(false);
  if (!spec.has_pod_replacement_policy()) {
    spec.set_pod_replacement_policy(spec.has_pod_failure_policy() ? "Failed"
                                                                  : "TerminatingOrFailed");
  }
  if (job.metadata().labels().empty()) {
    *job.mutable_metadata()->mutable_labels() = spec.template_().metadata().labels();
    // A new job will inherit the generated labels too.
    runtime::MarkGivenEmpty(*job.mutable_metadata(), ObjectMeta::kLabelsFieldNumber);
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void DefaultCronJob(batch::v1::CronJob& cron) {
  batch::v1::JobSpec& job = *cron.mutable_spec()->mutable_job_template()->mutable_spec();
  DefaultPodTemplate(*job.mutable_template_());
}

}  // namespace

void AddWorkloadDefaults(Scheme::Builder& builder) {
  AddDefaults<DefaultReplicationController>(builder);
  AddDefaults<DefaultDeployment>(builder);
  AddDefaults<DefaultReplicaSet>(builder);
  AddDefaults<DefaultStatefulSet>(builder);
  AddDefaults<DefaultDaemonSet>(builder);
  AddDefaults<DefaultJob>(builder);
  AddDefaults<DefaultCronJob>(builder);
}

}  // namespace keelson::api
