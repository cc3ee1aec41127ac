// SPDX-License-Identifier: Apache-2.0
#include "resources/workload.h"

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/scale.h"
#include "keelson/meta/int_or_string.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

absl::Status AddScalable(Catalog& catalog, ResourceDefinition definition,
                         absl::StatusOr<std::string> (*selector)(const Object&)) {
  const GroupKind kind = definition.kind.gvk.group_kind();
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  catalog.assembly().routes.push_back(MakeScaleRoute(catalog.Find(kind), {.selector = selector}));
  return absl::OkStatus();
}

void WarnOfHostName(const ObjectMeta& metadata, std::string_view use, const rest::Call& call) {
  std::string problems;
  for (const std::string_view problem : CheckDnsLabel(metadata.name())) {
    Append(problems, problems.empty() ? "" : " ", problem);
  }
  if (problems.empty()) return;
  call.Warn(Cat("metadata.name: this is used in ", use,
                ", which can result in surprising behavior; a DNS label is recommended: [",
                problems, "]"));
}

void WarnOfWorkloadName(const ObjectMeta& metadata, const rest::Call& call) {
  WarnOfHostName(metadata, "Pod names and hostnames", call);
}

void WarnOfTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& path,
                    const rest::Call& call) {
  for (std::string& warning : WarnAboutPodSpec(pod.spec(), pod.metadata(), path))
    call.Warn(std::move(warning));
}

std::string JoinContainerNames(const core::v1::PodTemplateSpec& pod) {
  return absl::StrJoin(pod.spec().containers(), ",",
                       [](std::string* out, const auto& one) { out->append(one.name()); });
}

std::string JoinImages(const core::v1::PodTemplateSpec& pod) {
  return absl::StrJoin(pod.spec().containers(), ",",
                       [](std::string* out, const auto& one) { out->append(one.image()); });
}

bool ValidateSelected(const meta::v1::LabelSelector* selector, const core::v1::PodTemplateSpec& pod,
                      const Field& spec) {
  if (selector != nullptr) {
    const absl::StatusOr<LabelSelector> parsed = LabelSelector::From(*selector);
    if (!parsed.ok()) return false;
    if (parsed->Matches(pod.metadata().labels())) return true;
  }
  const StringMap& labels = pod.metadata().labels();
  (spec / "template" / "metadata" / "labels")
      .Invalid(labels.empty() ? Value() : ShownValue(labels),
               "`selector` does not match template `labels`");
  return true;
}

void ValidateNotEmpty(const meta::v1::LabelSelector* selector, std::string_view noun,
                      const Field& field) {
  if (selector != nullptr && selector->match_labels().empty() &&
      selector->match_expressions().empty()) {
    field.Invalid(*selector, Cat("empty selector is invalid for ", noun));
  }
}

void ValidateLongRunning(const core::v1::PodTemplateSpec& pod, std::string_view kind,
                         const Field& spec) {
  const Field field = spec / "template" / "spec";
  (field / "restartPolicy").OneOf(pod.spec().restart_policy(), {"Always"});
  if (pod.spec().has_active_deadline_seconds()) {
    (field / "activeDeadlineSeconds")
        .Forbidden(Cat("activeDeadlineSeconds in ", kind, " is not Supported"));
  }
}

void ValidateReplicatedPods(const meta::v1::LabelSelector* selector,
                            const core::v1::PodTemplateSpec& pod,
                            const core::v1::PodTemplateSpec* old, const Field& spec) {
  // Kubernetes has the same words for both kinds.
  ValidateNotEmpty(selector, "deployment", spec / "selector");
  if (!ValidateSelected(selector, pod, spec)) {
    return (spec / "selector").Invalid(*selector, "invalid label selector");
  }
  ValidatePodTemplate(pod, old, spec / "template");
  ValidateLongRunning(pod, "ReplicaSet", spec);
}

void ValidatePartOf(std::int32_t part, std::int32_t whole, std::string_view whole_name,
                    const Field& field) {
  if (part > whole) field.Invalid(part, Cat("cannot be greater than ", whole_name));
}

bool IsZeroCount(const meta::v1::IntOrString& value) {
  return (IsInt(value) ? value.int_val() : PercentOf(value).value_or(0)) == 0;
}

}  // namespace keelson::resources
