// SPDX-License-Identifier: Apache-2.0
#include "api/core/workload.h"

#include "api/core/pod_spec.h"
#include "keelson/meta/int_or_string.h"

namespace keelson::rules {

bool ValidateSelected(const meta::v1::LabelSelector* selector, const core::v1::PodTemplateSpec& pod,
                      const Field& spec) {
  if (selector != nullptr) {
    const absl::StatusOr<LabelSelector> parsed = LabelSelector::From(*selector);
    if (!parsed.ok()) return false;
    if (parsed->Matches(pod.metadata().labels())) return true;
  }
  (spec / "template" / "metadata" / "labels")
      .Invalid(LabelSelector::Equal(pod.metadata().labels()).ToString(),
               "`selector` does not match template `labels`");
  return true;
}

void ValidateNotEmpty(const meta::v1::LabelSelector* selector, const Field& field) {
  if (selector != nullptr && selector->match_labels().empty() &&
      selector->match_expressions().empty()) {
    field.Invalid(*selector, "must not be empty, which would select every pod");
  }
}

void ValidateLongRunning(const core::v1::PodTemplateSpec& pod, const Field& spec) {
  const Field field = spec / "template" / "spec";
  (field / "restartPolicy").OneOf(pod.spec().restart_policy(), {"Always"});
  if (pod.spec().has_active_deadline_seconds()) {
    (field / "activeDeadlineSeconds")
        .Forbidden("pods that are kept running cannot have a deadline");
  }
}

void ValidateReplicatedPods(const meta::v1::LabelSelector* selector,
                            const core::v1::PodTemplateSpec& pod, const Field& spec) {
  ValidateNotEmpty(selector, spec / "selector");
  if (!ValidateSelected(selector, pod, spec)) {
    return (spec / "selector").Invalid(*selector, "is not a valid label selector");
  }
  ValidatePodTemplate(pod, spec / "template");
  ValidateLongRunning(pod, spec);
}

void ValidatePartOf(std::int32_t part, std::int32_t whole, std::string_view whole_name,
                    const Field& field) {
  if (part > whole) field.Invalid(part, Cat("cannot be greater than status.", whole_name));
}

bool IsZeroCount(const meta::v1::IntOrString& value) {
  return (IsInt(value) ? value.int_val() : PercentOf(value).value_or(0)) == 0;
}

}  // namespace keelson::rules
