// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/api/batch/schedule.h"
#include "keelson/meta/time.h"
#include "resources/batch/job.h"
#include "resources/cells.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using batch::v1::CronJob;

// A job's name is the CronJob's and eleven more characters, and must fit a label.
constexpr std::size_t kMaxCronJobName = 52;

bool NamesZone(std::string_view schedule) { return schedule.find("TZ") != std::string_view::npos; }

void ValidateSchedule(const batch::v1::CronJobSpec& spec, const batch::v1::CronJob* old,
                      const Field& field) {
  if (spec.schedule().empty()) return;
  if (const auto read = api::CronSchedule::Parse(spec.schedule()); !read.ok()) {
    field.Invalid(spec.schedule(), ToStd(read.status().message()));
  }
  if (!NamesZone(spec.schedule())) return;
  if (old == nullptr || !NamesZone(old->spec().schedule())) {
    field.Invalid(spec.schedule(),
                  "cannot use TZ or CRON_TZ in schedule, use timeZone field instead");
  } else if (spec.has_time_zone()) {
    field.Invalid(spec.schedule(), "cannot use both timeZone field and TZ or CRON_TZ in schedule");
  }
}

std::string WhyNoTimeZone(const std::string& name) {
  if (name.empty()) return "timeZone must be nil or non-empty string";
  if (absl::EqualsIgnoreCase(name, "Local"))
    return "timeZone must be an explicit time zone, such as Europe/Oslo";
  return Cat("unknown time zone ", Abbreviate(name));
}

void ValidateCronJob(const batch::v1::CronJob& cron, const batch::v1::CronJob* old,
                     const Field& root) {
  const std::string& name = cron.metadata().name();
  if (old == nullptr && name.size() > kMaxCronJobName) {
    (root / "metadata" / "name")
        .Invalid(name, Cat("must be no more than ", kMaxCronJobName, " characters"));
  }
  const batch::v1::CronJobSpec& spec = cron.spec();
  const Field field = root / "spec";
  ValidateSchedule(spec, old, field / "schedule");
  const bool same_zone =
      old != nullptr && old->spec().has_time_zone() && old->spec().time_zone() == spec.time_zone();
  if (spec.has_time_zone() && !same_zone && !api::IsTimeZone(spec.time_zone())) {
    (field / "timeZone").Invalid(spec.time_zone(), WhyNoTimeZone(spec.time_zone()));
  }

  const batch::v1::JobSpec& job = spec.job_template().spec();
  const Field job_field = field / "jobTemplate" / "spec";
  ValidateJobSpec(job, old != nullptr ? &old->spec().job_template().spec() : nullptr, job_field);
  if (job.has_selector()) {
    (job_field / "selector").Invalid(job.selector(), "`selector` will be auto-generated");
  }
  if (job.manual_selector()) (job_field / "manualSelector").NotSupported(true, {"nil", "false"});
}

const batch::v1::JobSpec& JobOf(const CronJob& cron) { return cron.spec().job_template().spec(); }

void PrepareCronJob(CronJob& cron, const CronJob* old) {
  batch::v1::JobSpec& job = *cron.mutable_spec()->mutable_job_template()->mutable_spec();
  DropDisabledFields(*job.mutable_template_()->mutable_spec(),
                     old != nullptr ? &JobOf(*old).template_().spec() : nullptr);
}

void WarnOfCronJob(const CronJob& cron, const CronJob* old, const rest::Call& call) {
  if (old == nullptr) WarnOfWorkloadName(cron.metadata(), call);
  if (cron.spec().schedule().find("TZ") != std::string::npos) {
    call.Warn("cannot use TZ or CRON_TZ in spec.spec.schedule, use timeZone instead");
  }
  if (old != nullptr && old->metadata().generation() == cron.metadata().generation()) return;
  WarnOfTemplate(JobOf(cron).template_(), "spec.jobTemplate.spec.template", call);
  if (HasUnwieldyIndexes(JobOf(cron))) {
    call.Warn(Cat("spec.jobTemplate.spec: ", kUnwieldyIndexes));
  }
}

Value LastScheduleCell(const CronJob& cron, absl::Time now) {
  if (!cron.status().has_last_schedule_time()) return "<none>";
  return FormatAge(cron.status().last_schedule_time(), now);
}

}  // namespace

ResourceDefinition DefineCronJobs() {
  using T = CronJob;
  return Resource<T>{
      .status_subresource = true,
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .raises_generation = SpecChanged<T>,
      .write = {.prepare = PrepareCronJob, .validate = ValidateCronJob, .warn = WarnOfCronJob},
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
  };
}

}  // namespace keelson::resources
