// SPDX-License-Identifier: Apache-2.0
#include "resources/batch/job.h"

#include <array>
#include <limits>

#include "base/strings.h"
#include "keelson/meta/time.h"
#include "keelson/rules/selector.h"
#include "keelson/runtime/given_empty.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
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

// Unless the selector is manual, ties a new job's pods to it by its name and its uid.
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
    rules::ValidateSelector(spec.selector(),
                            old != nullptr && !rules::IsValidSelector(old->spec().selector()),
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

void PrepareJob(Job& job, const Job* old) {
  DropDisabledPodFields(job, old);
  if (old == nullptr) GenerateJobSelector(job);
}

void WarnOfJob(const Job& job, const Job* old, const rest::Call& call) {
  WarnOfNameAndPods(job, old, call);
  if (old == nullptr || old->metadata().generation() != job.metadata().generation()) {
    if (HasUnwieldyIndexes(job.spec())) call.Warn(Cat("spec: ", kUnwieldyIndexes));
  }
}

absl::Status WarnOfOrphans(const rest::Call& call, const Object& /*job*/,
                           const meta::v1::DeleteOptions& request) {
  if (!request.has_propagation_policy() && !request.has_orphan_dependents()) {
    call.Warn(
        "child pods are preserved by default when jobs are deleted; set "
        "propagationPolicy=Background to remove them, "
        "or to Orphan to keep them");
  }
  return absl::OkStatus();
}

Value JobStatusCell(const Job& job) {
  for (const char* type : {"Complete", "Failed"}) {
    if (HasCondition(job.status(), type)) return type;
  }
  if (job.metadata().has_deletion_timestamp()) return "Terminating";
  for (const char* type : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (HasCondition(job.status(), type)) return type;
  }
  return "Running";
}

Value CompletionsCell(const Job& job) {
  const batch::v1::JobSpec& spec = job.spec();
  const std::int32_t done = job.status().succeeded();
  if (spec.has_completions()) return Cat(done, "/", spec.completions());
  return spec.parallelism() > 1 ? Cat(done, "/1 of ", spec.parallelism()) : Cat(done, "/1");
}

Value JobDurationCell(const Job& job, absl::Time now) {
  const batch::v1::JobStatus& status = job.status();
  if (!status.has_start_time()) return "";
  return FormatAge(status.start_time(),
                   status.has_completion_time() ? ToTime(status.completion_time()) : now);
}

}  // namespace

ResourceDefinition DefineJobs() {
  ResourceDefinition resource = Resource<Job>{
      .fields = {{"status.successful",
                  [](const Job& job) { return Cat(job.status().succeeded()); }}},
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<Job>,
      .write = {.prepare = PrepareJob, .validate = ValidateJob, .warn = WarnOfJob},
      .status = {.validate = ValidateJobStatus},
      .table = {NameColumn(),
                {{"Status"}, JobStatusCell},
                {{"Completions"}, CompletionsCell},
                {{"Duration"}, JobDurationCell},
                AgeColumn(),
                {Wide("Containers"), ContainersCell<Job>},
                {Wide("Images"), ImagesCell<Job>},
                {Wide("Selector"), SelectorCell<Job>}},
  };
  rest::DeleteRules& deletion = resource.strategy.deletion;
  deletion.dependents = rest::DeleteRules::Dependents::kOrphan;
  deletion.check = WarnOfOrphans;
  return resource;
}

}  // namespace keelson::resources
