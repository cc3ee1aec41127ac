// SPDX-License-Identifier: Apache-2.0
#include "controllers/cron_job/cron_plan.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "controllers/job/job_facts.h"
#include "keelson/api/batch/schedule.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

constexpr char kCronTimestamp[] = "batch.kubernetes.io/cronjob-scheduled-timestamp";

std::string CronRunName(const batch::v1::CronJob& cron, absl::Time scheduled) {
  return Cat(cron.metadata().name(), "-", absl::ToUnixSeconds(scheduled) / 60);
}

bool IsJobOfCron(const batch::v1::CronJob& cron, const batch::v1::Job& job) {
  const meta::v1::OwnerReference* owner = ControllerOf(job.metadata());
  return owner != nullptr && owner->uid() == cron.metadata().uid();
}

// InfinitePast for a Job that no schedule started, such as one of `kubectl create job --from`.
absl::Time CronTimeOf(const batch::v1::CronJob& cron, const ObjectMeta& job) {
  const auto stamp = job.annotations().find(kCronTimestamp);
  if (stamp == job.annotations().end()) return absl::InfinitePast();
  const absl::StatusOr<absl::Time> time = ParseRfc3339(stamp->second);
  return time.ok() && job.name() == CronRunName(cron, *time) ? *time : absl::InfinitePast();
}

bool IsListedActive(const batch::v1::CronJobStatus& status, const ObjectMeta& job) {
  for (const core::v1::ObjectReference& active : status.active()) {
    if (active.uid() == job.uid()) return true;
  }
  return false;
}

// A controller may have started a Job, and stopped before it could say so.
void NoteCronJobs(const batch::v1::CronJob& cron, const SharedList<batch::v1::Job>& jobs,
                  CronPlan& plan) {
  for (const auto& job : jobs) {
    const ObjectMeta& metadata = job->metadata();
    const absl::Time scheduled = CronTimeOf(cron, metadata);
    if (scheduled > ToTime(plan.status.last_schedule_time())) {
      RecordCronRun(metadata, scheduled, plan.status);
    }
    const batch::v1::JobCondition* end = FinalCondition(*job);
    if (end == nullptr && !IsListedActive(plan.status, metadata) &&
        !metadata.has_deletion_timestamp()) {
      plan.notices.push_back(
          {"Warning", "UnexpectedJob",
           "Saw a job that the controller did not create or forgot: " + metadata.name()});
    }
    if (end != nullptr && end->type() == "Complete" &&
        ToTime(job->status().completion_time()) > ToTime(plan.status.last_successful_time())) {
      *plan.status.mutable_last_successful_time() = job->status().completion_time();
    }
  }
}

// Returns the Jobs that stay active.
SharedList<batch::v1::Job> DropEndedRuns(const SharedList<batch::v1::Job>& jobs, CronPlan& plan) {
  SharedList<batch::v1::Job> running;
  google::protobuf::RepeatedPtrField<core::v1::ObjectReference> listed;
  listed.Swap(plan.status.mutable_active());
  for (const core::v1::ObjectReference& active : listed) {
    std::shared_ptr<const batch::v1::Job> job;
    for (const auto& one : jobs) {
      if (one->metadata().uid() == active.uid()) job = one;
    }
    if (job == nullptr) {
      plan.notices.push_back({"Normal", "MissingJob", "Active job went missing: " + active.name()});
    } else if (const batch::v1::JobCondition* end = FinalCondition(*job)) {
      plan.notices.push_back(
          {"Normal", "SawCompletedJob",
           Cat("Saw completed job: ", active.name(), ", condition: ", end->type())});
    } else {
      *plan.status.add_active() = active;
      running.push_back(job);
    }
  }
  return running;
}

void ExpireCronHistory(const batch::v1::CronJob& cron, const SharedList<batch::v1::Job>& jobs,
                       std::string_view outcome, std::int32_t limit, CronPlan& plan) {
  // By their start, and then as given, which is by name.
  std::multimap<absl::Time, std::shared_ptr<const batch::v1::Job>> history;
  for (const auto& job : jobs) {
    const batch::v1::JobCondition* end = FinalCondition(*job);
    if (end != nullptr && end->type() == outcome && IsJobOfCron(cron, *job) &&
        !job->metadata().has_deletion_timestamp()) {
      const batch::v1::JobStatus& status = job->status();
      history.emplace(
          status.has_start_time() ? ToTime(status.start_time()) : absl::InfiniteFuture(), job);
    }
  }
  while (std::ssize(history) > std::max(limit, 0)) {
    plan.expired.push_back(history.begin()->second);
    history.erase(history.begin());
  }
}

struct CronTimetable {
  api::CronSchedule schedule;
  absl::TimeZone zone;
};

// Nothing, and a notice of why, if it cannot be followed here.
std::optional<CronTimetable> ReadCronTimetable(const batch::v1::CronJobSpec& spec, CronPlan& plan) {
  const absl::StatusOr<api::CronSchedule> schedule = api::CronSchedule::Parse(spec.schedule());
  if (!schedule.ok()) {
    plan.notices.push_back({"Warning", "UnparseableSchedule",
                            Cat("unparseable schedule: ", Quote(spec.schedule()), " : ",
                                schedule.status().message())});
    return std::nullopt;
  }
  std::string name = spec.time_zone();
  if (!schedule->zone_name().empty()) {
    name = schedule->zone_name();
    plan.notices.push_back({"Warning", "UnsupportedSchedule",
                            Cat("CRON_TZ or TZ used in schedule ", Quote(spec.schedule()),
                                " is not officially supported")});
  }
  absl::TimeZone zone = absl::UTCTimeZone();
  if (!name.empty() && (!api::IsTimeZone(name) || !absl::LoadTimeZone(name, &zone))) {
    plan.notices.push_back({"Warning", "UnknownTimeZone",
                            Cat("invalid timeZone: ", Quote(name), ": unknown time zone ", name)});
    return std::nullopt;
  }
  return CronTimetable{*schedule, zone};
}

bool HasManyCronTimes(const CronTimetable& times, absl::Time after, absl::Time until) {
  constexpr int kMany = 100;
  for (int i = 0; i <= kMany && after <= until; ++i) after = times.schedule.Next(after, times.zone);
  return after <= until;
}

// The time to start a Job for, or InfinitePast.
absl::Time DueCronTime(const batch::v1::CronJob& cron, const CronTimetable& times, absl::Time now,
                       CronPlan& plan) {
  const absl::Time since =
      ToTime(plan.status.has_last_schedule_time() ? plan.status.last_schedule_time()
                                                  : cron.metadata().creation_timestamp());
  const absl::Time due = times.schedule.Last(since, now, times.zone);
  plan.wake = times.schedule.Next(std::max(since, due), times.zone);
  if (plan.wake == absl::InfiniteFuture()) {
    plan.notices.push_back(
        {"Warning", "InvalidSchedule",
         Cat("invalid schedule: ", cron.spec().schedule(), " : no date matches it")});
  }
  if (due == absl::InfinitePast()) return due;
  const absl::Time too_early = cron.spec().has_starting_deadline_seconds()
                                   ? now - absl::Seconds(cron.spec().starting_deadline_seconds())
                                   : absl::InfinitePast();
  if (due <= too_early) {
    plan.notices.push_back(
        {"Warning", "MissSchedule",
         "Missed scheduled time to start a job: " +
             absl::FormatTime("%a, %d %b %Y %H:%M:%S %z", due, absl::UTCTimeZone())});
    return absl::InfinitePast();
  }
  if (HasManyCronTimes(times, std::max(since, too_early), now)) {
    plan.notices.push_back({"Warning", "TooManyMissedTimes",
                            "too many missed start times. Set or decrease "
                            ".spec.startingDeadlineSeconds or check clock skew"});
  }
  return due;
}

batch::v1::Job NewCronRun(const batch::v1::CronJob& cron, absl::Time scheduled,
                          const absl::TimeZone& zone) {
  const batch::v1::JobTemplateSpec& pattern = cron.spec().job_template();
  batch::v1::Job job;
  ObjectMeta& metadata = *job.mutable_metadata();
  metadata.set_namespace_(cron.metadata().namespace_());
  metadata.set_name(CronRunName(cron, scheduled));
  *metadata.mutable_labels() = pattern.metadata().labels();
  *metadata.mutable_annotations() = pattern.metadata().annotations();
  (*metadata.mutable_annotations())[kCronTimestamp] =
      zone.At(scheduled).offset == 0 ? FormatRfc3339(scheduled)
                                     : absl::FormatTime("%Y-%m-%dT%H:%M:%S%Ez", scheduled, zone);
  // It fails only for an owner with no uid, which no server sends.
  internal::AddOwner(KindOf<batch::v1::CronJob>().gvk, cron.metadata(), {.controller = true},
                     metadata)
      .IgnoreError();
  *job.mutable_spec() = pattern.spec();
  return job;
}

}  // namespace

CronPlan PlanCronJob(const batch::v1::CronJob& cron, const SharedList<batch::v1::Job>& jobs,
                     absl::Time now) {
  const batch::v1::CronJobSpec& spec = cron.spec();
  CronPlan plan;
  plan.status = cron.status();
  NoteCronJobs(cron, jobs, plan);
  SharedList<batch::v1::Job> running = DropEndedRuns(jobs, plan);
  if (cron.metadata().has_deletion_timestamp()) return plan;
  ExpireCronHistory(cron, jobs, "Complete", spec.successful_jobs_history_limit(), plan);
  ExpireCronHistory(cron, jobs, "Failed", spec.failed_jobs_history_limit(), plan);
  if (spec.suspend()) return plan;

  const std::optional<CronTimetable> times = ReadCronTimetable(spec, plan);
  if (!times) return plan;
  plan.scheduled = DueCronTime(cron, *times, now, plan);
  if (plan.scheduled == absl::InfinitePast()) return plan;
  // Jobs are named by the minute, which "@every" may have several times in.
  for (const auto& job : jobs) {
    if (job->metadata().name() == CronRunName(cron, plan.scheduled)) return plan;
  }
  if (spec.concurrency_policy() == "Forbid" && !running.empty()) {
    plan.notices.push_back(
        {"Normal", "JobAlreadyActive",
         "Not starting job because prior execution is running and concurrency policy is Forbid"});
    return plan;
  }
  if (spec.concurrency_policy() == "Replace") plan.replaced = std::move(running);
  plan.start = NewCronRun(cron, plan.scheduled, times->zone);
  return plan;
}

void RecordCronRun(const ObjectMeta& job, absl::Time scheduled, batch::v1::CronJobStatus& status) {
  *status.mutable_last_schedule_time() = MakeTime(scheduled);
  if (IsListedActive(status, job)) return;
  core::v1::ObjectReference& active = *status.add_active();
  active.set_api_version("batch/v1");
  active.set_kind("Job");
  active.set_namespace_(job.namespace_());
  active.set_name(job.name());
  active.set_uid(job.uid());
  active.set_resource_version(job.resource_version());
}

}  // namespace keelson::controllers
