// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/match.h"
#include "api/batch/batch.h"
#include "api/batch/schedule.h"
#include "api/core/pod_spec.h"
#include "base/strings.h"

namespace keelson::rules {
namespace {

// A job's name is the CronJob's and eleven more characters, and must fit a label.
constexpr std::size_t kMaxCronJobName = 52;

bool NamesZone(std::string_view schedule) { return schedule.find("TZ") != std::string_view::npos; }

void ValidateSchedule(const batch::v1::CronJobSpec& spec, const batch::v1::CronJob* old,
                      const Field& field) {
  if (spec.schedule().empty()) return;
  if (const absl::Status status = CheckSchedule(spec.schedule()); !status.ok()) {
    field.Invalid(spec.schedule(), ToStd(status.message()));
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

}  // namespace

void DefaultCronJob(batch::v1::CronJob& cron) {
  batch::v1::JobSpec& job = *cron.mutable_spec()->mutable_job_template()->mutable_spec();
  DefaultPodTemplate(*job.mutable_template_());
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
  if (spec.has_time_zone() && !same_zone && !IsTimeZone(spec.time_zone())) {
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

}  // namespace keelson::rules
