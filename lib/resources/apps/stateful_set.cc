// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/runtime/declared.h"
#include "resources/core/pod/spec.h"
#include "resources/core/volumes/claim_spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::StatefulSet;

void ValidateStatefulRollout(const apps::v1::RollingUpdateStatefulSetStrategy& limits,
                             const Field& field) {
  (field / "partition").NonNegative(limits.partition());
  if (!limits.has_max_unavailable()) return;
  const Field unavailable = field / "maxUnavailable";
  unavailable.CountOrPercent(limits.max_unavailable(), /*capped=*/true);
  if (IsZeroCount(limits.max_unavailable()))
    unavailable.Invalid(limits.max_unavailable(), "cannot be 0");
}

void ValidateStatefulStrategy(const apps::v1::StatefulSetUpdateStrategy& strategy,
                              const Field& field) {
  if (strategy.type() == "RollingUpdate") {
    ValidateStatefulRollout(strategy.rolling_update(), field / "rollingUpdate");
  } else if (strategy.type() != "OnDelete") {
    field.Invalid(strategy, "must be 'RollingUpdate' or 'OnDelete'");
  } else if (strategy.has_rolling_update()) {
    (field / "rollingUpdate")
        .Invalid(strategy.rolling_update(), "only allowed for updateStrategy 'RollingUpdate'");
  }
}

// The template as the set's pods get it: each claim is a volume, in place of one of that name,
// and the controller chooses the host name and the subdomain.
core::v1::PodTemplateSpec AsStatefulPod(const apps::v1::StatefulSetSpec& spec) {
  core::v1::PodTemplateSpec pod = spec.template_();
  pod.mutable_spec()->clear_hostname();
  pod.mutable_spec()->clear_subdomain();
  List<core::v1::Volume>& volumes = *pod.mutable_spec()->mutable_volumes();
  volumes.Clear();
  absl::flat_hash_set<std::string> claimed;
  for (const core::v1::PersistentVolumeClaim& claim : spec.volume_claim_templates()) {
    const std::string& name = claim.metadata().name();
    if (!claimed.insert(name).second) continue;
    core::v1::Volume& volume = *volumes.Add();
    volume.set_name(name);
    volume.mutable_volume_source()->mutable_persistent_volume_claim()->set_claim_name(name);
  }
  for (const core::v1::Volume& volume : spec.template_().spec().volumes()) {
    if (!claimed.contains(volume.name())) *volumes.Add() = volume;
  }
  return pod;
}

// What holds on every write, but for the pods' spec. Returns false if the selector is malformed.
bool ValidateStatefulSettings(const apps::v1::StatefulSetSpec& spec, const Field& field) {
  if (!IsAnyOf(spec.pod_management_policy(), {"OrderedReady", "Parallel"})) {
    (field / "podManagementPolicy")
        .Invalid(spec.pod_management_policy(), "must be 'OrderedReady' or 'Parallel'");
  }
  ValidateStatefulStrategy(spec.update_strategy(), field / "updateStrategy");
  const auto& retention = spec.persistent_volume_claim_retention_policy();
  const Field retention_field = field / "persistentVolumeClaimRetentionPolicy";
  (retention_field / "whenDeleted").OneOf(retention.when_deleted(), {"Retain", "Delete"});
  (retention_field / "whenScaled").OneOf(retention.when_scaled(), {"Retain", "Delete"});
  ValidateLongRunning(spec.template_(), "StatefulSet", field);
  ValidateNotEmpty(SelectorOf(spec), "statefulset", field / "selector");
  if (ValidateSelected(SelectorOf(spec), spec.template_(), field)) return true;
  (field / "selector").Invalid(spec.selector(), "");
  return false;
}

bool IsValidAsStored(const apps::v1::StatefulSet& old) {
  FieldErrors errors;
  ValidateDeclared(old, nullptr, ObjectPart::kAllButStatus, errors);
  ValidateStatefulSettings(old.spec(), Field(errors));
  ValidatePodTemplate(AsStatefulPod(old.spec()), StoredTemplate(&old), Field(errors));
  return errors.empty();
}

// Older servers did not look at the pods' spec, so a set that is stored invalid may have any.
void ValidateStatefulPods(const apps::v1::StatefulSetSpec& spec, const apps::v1::StatefulSet* old,
                          const Field& field) {
  FieldErrors found;
  ValidatePodTemplate(AsStatefulPod(spec), StoredTemplate(old), Field(found).At(field.path()));
  if (!found.empty() && old != nullptr && !IsValidAsStored(*old)) {
    return ValidatePodTemplateMetadata(spec.template_(), StoredTemplate(old), field);
  }
  for (const FieldError& error : found) field.errors().Add(error);
}

bool KeepsIdentity(const apps::v1::StatefulSetSpec& spec, const apps::v1::StatefulSetSpec& old) {
  return Same(spec.selector(), old.selector()) && spec.service_name() == old.service_name() &&
         spec.pod_management_policy() == old.pod_management_policy() &&
         Same(spec.volume_claim_templates(), old.volume_claim_templates());
}

void ValidateStatefulSet(const apps::v1::StatefulSet& set, const apps::v1::StatefulSet* old,
                         const Field& root) {
  const apps::v1::StatefulSetSpec& spec = set.spec();
  const Field field = root / "spec";
  if (ValidateStatefulSettings(spec, field)) ValidateStatefulPods(spec, old, field / "template");
  if (old == nullptr) {
    if (!spec.service_name().empty())
      (field / "serviceName").Name(spec.service_name(), CheckDnsLabel);
    (field / "volumeClaimTemplates")
        .Each(spec.volume_claim_templates(),
              [](const core::v1::PersistentVolumeClaim& claim, const Field& item) {
                ValidateClaimSpec(claim.spec(), item / "spec");
              });
  } else if (!KeepsIdentity(spec, old->spec())) {
    field.Forbidden(
        "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', "
        "'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and "
        "'minReadySeconds' are forbidden");
  }
}

void ValidateStatefulSetStatus(const apps::v1::StatefulSet& set, const apps::v1::StatefulSet* old,
                               const Field& root) {
  const apps::v1::StatefulSetStatus& status = set.status();
  const Field field = root / "status";
  const std::int32_t all = status.replicas();
  ValidateReplicaCounts(status, field, "status.readyReplicas");
  ValidatePartOf(status.current_replicas(), all, "status.replicas", field / "currentReplicas");
  ValidatePartOf(status.updated_replicas(), all, "status.replicas", field / "updatedReplicas");
  ValidateCollisionCount(status, old->status(), field);
}

void PrepareStatefulSet(StatefulSet& set, const StatefulSet* old) {
  DropDisabledPodFields(set, old);
  // `maxUnavailable` is behind a feature that is off in Kubernetes 1.34.
  if (old != nullptr && old->spec().update_strategy().rolling_update().has_max_unavailable())
    return;
  if (set.spec().update_strategy().has_rolling_update()) {
    set.mutable_spec()
        ->mutable_update_strategy()
        ->mutable_rolling_update()
        ->clear_max_unavailable();
  }
}

void WarnOfStatefulSet(const StatefulSet& set, const StatefulSet* old, const rest::Call& call) {
  WarnOfPods(set, old, call);
  for (int i = 0; i < set.spec().volume_claim_templates_size(); ++i) {
    const auto& resources = set.spec().volume_claim_templates(i).spec().resources();
    for (const QuantityMap* amounts : {&resources.requests(), &resources.limits()}) {
      const auto size = amounts->find("storage");
      if (size == amounts->end() || AmountOf(size->second).is_integer()) continue;
      call.Warn(Cat("spec.volumeClaimTemplates[", i, "].Spec.resources.",
                    amounts == &resources.limits() ? "limits" : "requests",
                    "[storage]: ", FractionalBytesWarning(size->second)));
    }
  }
  if (set.spec().revision_history_limit() < 0) {
    call.Warn(
        "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= "
        "0 is recommended");
  }
}

}  // namespace

ResourceDefinition DefineStatefulSets() {
  return Resource<StatefulSet>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckDnsLabel,
      .raises_generation = SpecChanged<StatefulSet>,
      .write = {.prepare = PrepareStatefulSet,
                .validate = ValidateStatefulSet,
                .warn = WarnOfStatefulSet},
      .status = {.validate = ValidateStatefulSetStatus},
      .table = {NameColumn(),
                {{"Ready"}, ReadyCell<StatefulSet>},
                AgeColumn(),
                {Wide("Containers"), ContainersCell<StatefulSet>},
                {Wide("Images"), ImagesCell<StatefulSet>}},
  };
}

absl::Status AddStatefulSets(Catalog& catalog) {
  return AddScalable(catalog, DefineStatefulSets(), SelectorText<StatefulSet>);
}

}  // namespace keelson::resources
