// SPDX-License-Identifier: Apache-2.0
#include "api/core/workload.h"

#include "api/core/pod_spec.h"
#include "base/strings.h"
#include "keelson/meta/int_or_string.h"

namespace keelson::rules {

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

}  // namespace keelson::rules
