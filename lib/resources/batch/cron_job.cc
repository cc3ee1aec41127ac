// SPDX-License-Identifier: Apache-2.0
#include "api/batch/batch.h"
#include "keelson/meta/time.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using batch::v1::CronJob;

const batch::v1::JobSpec& JobOf(const CronJob& cron) { return cron.spec().job_template().spec(); }

void PrepareCronJob(CronJob& cron, const CronJob* old) {
  batch::v1::JobSpec& job = *cron.mutable_spec()->mutable_job_template()->mutable_spec();
  rules::DropDisabledFields(*job.mutable_template_()->mutable_spec(),
                            old != nullptr ? &JobOf(*old).template_().spec() : nullptr);
}

void WarnOfCronJob(const CronJob& cron, const CronJob* old, const rest::Call& call) {
  if (old == nullptr) WarnOfWorkloadName(cron.metadata(), call);
  if (cron.spec().schedule().find("TZ") != std::string::npos) {
    call.Warn("cannot use TZ or CRON_TZ in spec.spec.schedule, use timeZone instead");
  }
  if (old != nullptr && old->metadata().generation() == cron.metadata().generation()) return;
  WarnOfTemplate(JobOf(cron).template_(), "spec.jobTemplate.spec.template", call);
  if (rules::HasUnwieldyIndexes(JobOf(cron))) {
    call.Warn(Cat("spec.jobTemplate.spec: ", rules::kUnwieldyIndexes));
  }
}

Value LastScheduleCell(const CronJob& cron, absl::Time now) {
  if (!cron.status().has_last_schedule_time()) return "<none>";
  return FormatAge(cron.status().last_schedule_time(), now);
}

}  // namespace

absl::Status AddCronJobs(Catalog& catalog) {
  using T = CronJob;
  return catalog.Add(
      Builtin<T>()
          .FormerVersion("v1beta1")
          .Prepare(PrepareCronJob)
          .GenerationFollowsSpec()
          .Validate(rules::ValidateCronJob, WarnOfCronJob)
          .Status()
          .Name()
          .Column(Text("Schedule"), [](const T& c) -> Value { return c.spec().schedule(); })
          .Column(Text("Timezone"),
                  [](const T& c) -> Value { return OrNone(c.spec().time_zone()); })
          .Column(Boolean("Suspend"),
                  [](const T& c) -> Value { return c.spec().suspend() ? "True" : "False"; })
          .Column(Integer("Active"), [](const T& c) -> Value { return c.status().active_size(); })
          .Column(Text("Last Schedule"), LastScheduleCell)
          .Age()
          .Column(Wide("Containers"),
                  [](const T& c) -> Value { return JoinContainerNames(JobOf(c).template_()); })
          .Column(Wide("Images"),
                  [](const T& c) -> Value { return JoinImages(JobOf(c).template_()); })
          .Column(Wide("Selector"),
                  [](const T& c) -> Value { return FormatSelector(JobOf(c).selector()); }));
}

}  // namespace keelson::resources
