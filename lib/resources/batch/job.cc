// SPDX-License-Identifier: Apache-2.0
#include "api/batch/batch.h"
#include "base/strings.h"
#include "keelson/meta/time.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using batch::v1::Job;

void PrepareJob(Job& job, const Job* old) {
  DropDisabledPodFields(job, old);
  if (old == nullptr) rules::GenerateJobSelector(job);
}

void WarnOfJob(const Job& job, const Job* old, const rest::Call& call) {
  WarnOfNameAndPods(job, old, call);
  if (old == nullptr || old->metadata().generation() != job.metadata().generation()) {
    if (rules::HasUnwieldyIndexes(job.spec())) call.Warn(Cat("spec: ", rules::kUnwieldyIndexes));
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
    if (rules::HasCondition(job.status(), type)) return type;
  }
  if (job.metadata().has_deletion_timestamp()) return "Terminating";
  for (const char* type : {"Suspended", "FailureTarget", "SuccessCriteriaMet"}) {
    if (rules::HasCondition(job.status(), type)) return type;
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

absl::Status AddJobs(Catalog& catalog) {
  ResourceDefinition resource = Resource<Job>{
      .fields = {{"status.successful",
                  [](const Job& job) { return Cat(job.status().succeeded()); }}},
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<Job>,
      .write = {.prepare = PrepareJob, .validate = rules::ValidateJob, .warn = WarnOfJob},
      .status = {.validate = rules::ValidateJobStatus},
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
  return catalog.Add(std::move(resource));
}

}  // namespace keelson::resources
