// SPDX-License-Identifier: Apache-2.0
#include "api/batch/batch.h"
#include "base/strings.h"
#include "keelson/meta/time.h"
#include "resources/cells.h"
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
  return catalog.Add(Resource<T>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .raises_generation = SpecChanged<T>,
      .write = {.prepare = PrepareCronJob,
                .validate = rules::ValidateCronJob,
                .warn = WarnOfCronJob},
      .table = {NameColumn(),
                {{"Schedule"}, [](const T& c) { return c.spec().schedule(); }},
                {{"Timezone"}, [](const T& c) { return OrNone(c.spec().time_zone()); }},
                {{"Suspend", "boolean"},
                 [](const T& c) { return c.spec().suspend() ? "True" : "False"; }},
                {{"Active", "integer"}, [](const T& c) { return c.status().active_size(); }},
                {{"Last Schedule"}, LastScheduleCell},
                AgeColumn(),
                {Wide("Containers"),
                 [](const T& c) { return JoinContainerNames(JobOf(c).template_()); }},
                {Wide("Images"), [](const T& c) { return JoinImages(JobOf(c).template_()); }},
                {Wide("Selector"), [](const T& c) { return FormatSelector(JobOf(c).selector()); }}},
  });
}

}  // namespace keelson::resources
