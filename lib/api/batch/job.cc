// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <limits>

#include "api/batch/batch.h"
#include "api/core/pod_spec.h"
#include "api/core/workload.h"
#include "base/strings.h"
#include "keelson/rules/selector.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::rules {
namespace {

using batch::v1::Job;
using batch::v1::JobSpec;

constexpr char kJobUidLabel[] = "batch.kubernetes.io/controller-uid";

std::array<std::pair<std::string, std::string>, 4> GeneratedLabels(const ObjectMeta& job) {
  return {{{kJobUidLabel, job.uid()},
           {"batch.kubernetes.io/job-name", job.name()},
           {"controller-uid", job.uid()},
           {"job-name", job.name()}}};
}

void InheritTemplateLabels(Job& job) {
  const StringMap& labels = job.spec().template_().metadata().labels();
  job.mutable_metadata()->mutable_labels()->insert(labels.begin(), labels.end());
}

void ValidateGeneratedSelector(const Job& job, const Job* old, const Field& spec) {
  const StringMap& labels = job.spec().template_().metadata().labels();
  StringMap expected;
  for (const auto& [key, value] : GeneratedLabels(job.metadata())) {
    // Jobs from before the prefixed labels have only the others.
    if (old != nullptr && key.starts_with("batch.") &&
        !old->spec().template_().metadata().labels().contains(key)) {
      continue;
    }
    expected[key] = value;
    const Field field = (spec / "template" / "metadata" / "labels").Key(key);
    if (const auto found = labels.find(key); found == labels.end()) {
      field.Required(Cat("must be '", value, "'"));
    } else if (found->second != value) {
      field.Invalid(ShownValue(labels), Cat("must be '", value, "'"));
    }
  }
  const absl::StatusOr<LabelSelector> selector = LabelSelector::From(job.spec().selector());
  if (selector.ok() && !selector->Matches(expected)) {
    (spec / "selector").Invalid(job.spec().selector(), "`selector` not auto-generated");
  }
}

// Clears what may change while a job is suspended and has never run: where its pods go.
core::v1::PodTemplateSpec WithoutPlacement(core::v1::PodTemplateSpec pod) {
  pod.mutable_metadata()->clear_labels();
  pod.mutable_metadata()->clear_annotations();
  core::v1::PodSpec& spec = *pod.mutable_spec();
  spec.mutable_affinity()->clear_node_affinity();
  spec.clear_node_selector();
  spec.clear_tolerations();
  spec.clear_scheduling_gates();
  return pod;
}

void ValidateCompletionsUpdate(const JobSpec& spec, const JobSpec& old, const Field& field) {
  if (spec.has_completions() == old.has_completions() && spec.completions() == old.completions()) {
    return;
  }
  if (!IsIndexed(spec)) {
    field.Invalid(spec.has_completions() ? Value(spec.completions()) : Value(),
                  "field is immutable");
  } else if (spec.has_completions() && spec.completions() != spec.parallelism()) {
    field.Invalid(spec.completions(), "can only be modified in tandem with spec.parallelism");
  }
}

void ValidateJobUpdate(const JobSpec& spec, const Job& old_job, const Field& field) {
  const JobSpec& old = old_job.spec();
  ValidateCompletionsUpdate(spec, old, field / "completions");
  if (old.suspend() && !old_job.status().has_start_time()) {
    (field / "template")
        .Immutable(WithoutPlacement(spec.template_()), WithoutPlacement(old.template_()));
  } else {
    (field / "template").Immutable(spec.template_(), old.template_());
  }
  const auto fixed = [&](const char* name, bool set, const auto& value, bool was_set,
                         const auto& before) {
    if (set == was_set) {
      (field / name).Immutable(value, before);
    } else {
      (field / name).Invalid(set ? ShownValue(value) : Value(), "field is immutable");
    }
  };
  (field / "completionMode").Immutable(spec.completion_mode(), old.completion_mode());
  fixed("selector", spec.has_selector(), spec.selector(), old.has_selector(), old.selector());
  fixed("podFailurePolicy", spec.has_pod_failure_policy(), spec.pod_failure_policy(),
        old.has_pod_failure_policy(), old.pod_failure_policy());
  fixed("successPolicy", spec.has_success_policy(), spec.success_policy(), old.has_success_policy(),
        old.success_policy());
  fixed("backoffLimitPerIndex", spec.has_backoff_limit_per_index(), spec.backoff_limit_per_index(),
        old.has_backoff_limit_per_index(), old.backoff_limit_per_index());
  fixed("managedBy", spec.has_managed_by(), spec.managed_by(), old.has_managed_by(),
        old.managed_by());
}

}  // namespace

void DefaultJob(Job& job) {
  JobSpec& spec = *job.mutable_spec();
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
    InheritTemplateLabels(job);
    // A new job will inherit the generated labels too.
    runtime::MarkGivenEmpty(*job.mutable_metadata(), ObjectMeta::kLabelsFieldNumber);
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void GenerateJobSelector(Job& job) {
  JobSpec& spec = *job.mutable_spec();
  if (spec.manual_selector()) return;
  StringMap& labels = *spec.mutable_template_()->mutable_metadata()->mutable_labels();
  for (const auto& [key, value] : GeneratedLabels(job.metadata())) labels.insert({key, value});
  spec.mutable_selector()->mutable_match_labels()->insert({kJobUidLabel, job.metadata().uid()});
  if (job.metadata().labels().empty() ||
      runtime::WasGivenEmpty(job.metadata(), ObjectMeta::kLabelsFieldNumber)) {
    InheritTemplateLabels(job);
  }
}

void ValidateJob(const Job& job, const Job* old, const Field& root) {
  const JobSpec& spec = job.spec();
  const Field field = root / "spec";
  ValidateJobSpec(spec, old != nullptr ? &old->spec() : nullptr, field);
  ValidateSelected(SelectorOf(spec), spec.template_(), field);
  if (spec.has_selector()) {
    ValidateSelector(spec.selector(), old != nullptr && !IsValidSelector(old->spec().selector()),
                     field / "selector");
    if (!spec.manual_selector()) ValidateGeneratedSelector(job, old, field);
  } else {
    (field / "selector").Required();
  }
  if (IsIndexed(spec) && spec.completions() > 0) {
    const std::string last_host = Cat(job.metadata().name(), "-", spec.completions() - 1);
    if (!CheckDnsLabel(last_host).empty()) {
      (root / "metadata" / "name")
          .Invalid(job.metadata().name(),
                   Cat("will not able to create pod with invalid DNS label: ", last_host));
    }
  }
  if (old != nullptr) ValidateJobUpdate(spec, *old, field);
}

}  // namespace keelson::rules
