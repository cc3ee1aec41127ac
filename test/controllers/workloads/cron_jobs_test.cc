// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/job_rig.h"
#include "keelson/controllers/jobs.h"
#include "keelson/meta/time.h"

namespace keelson::test {
namespace {

using batch::v1::CronJob;
using batch::v1::Job;

// Its clock starts at 2023-11-14T22:13:20Z.
struct CronRig : JobRig {
  CronRig(const std::string& fields, const std::string& image) {
    Add<CronJob>("{metadata: {name: tick}, spec: {" + fields +
                 ", jobTemplate: {metadata: {labels: {a: b}}, spec: " +
                 JobSpec("backoffLimit: 0", image) + "}}}");
  }

  batch::v1::CronJobStatus Cron() const { return Get<CronJob>("tick").status(); }

  // For which each Job was started, from that place in the text on.
  std::string Times(std::size_t from = 11, std::size_t size = 5) const {
    std::string times;
    for (const Job& job : All<Job>("a=b")) {
      const std::string& stamp =
          job.metadata().annotations().at("batch.kubernetes.io/cronjob-scheduled-timestamp");
      times += (times.empty() ? "" : " ") + stamp.substr(from, size);
    }
    return times;
  }
};

constexpr char kEachMinute[] = "schedule: '* * * * *'";

TEST_CASE("a CronJob starts a Job exactly on the minute") {
  const CronRig rig(kEachMinute, "waiting");
  rig.Run(absl::Seconds(40) - absl::Nanoseconds(1));
  CHECK(rig.Times().empty());
  rig.Advance(absl::Nanoseconds(1));
  CHECK(rig.Times(0, 99) == "2023-11-14T22:14:00Z");
  CHECK(rig.Cron().active(0).name() == "tick-28333334");
  CHECK(ToTime(rig.Cron().last_schedule_time()) == rig.clock()->Now());

  rig.Advance(absl::Minutes(1));
  CHECK(rig.Cron().active_size() == 2);
  rig.Exit(0, 0);
  CHECK(rig.Cron().active_size() == 1);
  CHECK(ToTime(rig.Cron().last_successful_time()) == rig.clock()->Now());
  rig.Remove<Job>("tick-28333335");
  CHECK(rig.Cron().active().empty());
  CHECK(rig.Reasons("tick") ==
        std::set<std::string>{"MissingJob", "SawCompletedJob", "SuccessfulCreate"});
}

TEST_CASE("a CronJob runs at each of its times, and keeps only the last Jobs") {
  const CronRig all("schedule: '*/2 * * * *', successfulJobsHistoryLimit: 9", "quick");
  all.Run(absl::Minutes(8));
  CHECK(all.Times() == "22:14 22:16 22:18 22:20");
  all.Patch<CronJob>("tick", "{spec: {successfulJobsHistoryLimit: 0}}");
  all.Run(absl::Minutes(2));
  CHECK(all.All<core::v1::Pod>().empty());
  CHECK(FormatRfc3339(ToTime(all.Cron().last_successful_time())) == "2023-11-14T22:22:00Z");

  const CronRig failing(kEachMinute, "broken");
  failing.Run(absl::Minutes(3));
  CHECK(failing.Times() == "22:16");
  CHECK_FALSE(failing.Cron().has_last_successful_time());
}

TEST_CASE("a CronJob's run takes few requests") {
  JobRig rig({"cronjob"});
  rig.Start([](Manager& manager) { AddCronJobController(manager); });
  rig.Add<CronJob>("{metadata: {name: tick}, spec: {schedule: '* * * * *', jobTemplate: {spec: " +
                   JobRig::JobSpec("", "quick") + "}}}");
  rig.traffic().ClearRequests();
  rig.Run(absl::Minutes(10));
  CHECK(rig.traffic().Requests({.verb = "create", .resource = "jobs"}).size() == 10);
  // A creation, a deletion, two statuses and three events.
  CHECK(rig.traffic().Requests().size() <= 70);
}

TEST_CASE("a CronJob that forbids overlap waits, and then makes up for the last time") {
  const CronRig rig("schedule: '* * * * *', concurrencyPolicy: Forbid", "waiting");
  rig.Run(absl::Minutes(3));
  CHECK(rig.Times() == "22:14");
  CHECK(rig.Reasons("tick").contains("JobAlreadyActive"));
  rig.Exit(0, 0);
  CHECK(rig.Times() == "22:14 22:16");
}

TEST_CASE("a CronJob can replace a Job that still runs") {
  const CronRig rig("schedule: '* * * * *', concurrencyPolicy: Replace", "waiting");
  rig.Run(absl::Minutes(3));
  CHECK(rig.Times() == "22:16");
  CHECK(rig.Cron().active_size() == 1);
  CHECK(rig.All<core::v1::Pod>().size() == 1);
}

TEST_CASE("a suspended CronJob makes up for a time only within its deadline") {
  const bool late = GENERATE(false, true);
  const CronRig rig("schedule: '@hourly', suspend: true, startingDeadlineSeconds: 900", "quick");
  rig.Advance(absl::Minutes(late ? 62 : 61));
  CHECK(rig.Times().empty());
  rig.Patch<CronJob>("tick", "{spec: {suspend: false}}");
  CHECK(rig.Times() == (late ? "" : "23:00"));
  CHECK(rig.Reasons("tick").contains("MissSchedule") == late);
}

TEST_CASE("a clock that jumps by years brings one Job") {
  const CronRig rig(kEachMinute, "quick");
  rig.Advance(absl::Hours(24 * 365 * 40));
  CHECK(rig.Times(0, 99) == "2063-11-04T22:13:00Z");
  CHECK(rig.Reasons("tick").contains("TooManyMissedTimes"));
}

TEST_CASE("a CronJob whose date never comes says so") {
  const CronRig rig("schedule: '0 0 31 2 *'", "quick");
  CHECK(rig.Reasons("tick") == std::set<std::string>{"InvalidSchedule"});
}

TEST_CASE("a CronJob keeps the time of its zone") {
  absl::TimeZone zone;
  if (!absl::LoadTimeZone("Asia/Kolkata", &zone)) SKIP_TEST("no time zone database");
  const CronRig rig("schedule: '0 4 * * *', timeZone: Asia/Kolkata", "quick");
  rig.Advance(absl::Minutes(17));
  CHECK(rig.Times(0, 99) == "2023-11-15T04:00:00+05:30");
}

TEST_CASE("a Job that was made from a CronJob by hand holds up none, but counts as a success") {
  const CronRig rig("schedule: '* * * * *', concurrencyPolicy: Forbid", "waiting");
  rig.Add<Job>(
      "{metadata: {name: by-hand, ownerReferences: [{apiVersion: batch/v1, kind: CronJob, "
      "name: tick, controller: true, uid: '" +
      rig.Get<CronJob>("tick").metadata().uid() + "'}]}, spec: " + JobRig::JobSpec("", "waiting") +
      "}");
  rig.Run(absl::Minutes(1));
  CHECK(rig.Times() == "22:14");
  CHECK(rig.Cron().active_size() == 1);
  CHECK(rig.Reasons("tick").contains("UnexpectedJob"));
  rig.Exit(0, 0);
  CHECK(rig.Cron().has_last_successful_time());
}

TEST_CASE("a Job that was started but not recorded is found, and not replaced") {
  const CronRig rig("schedule: '* * * * *', concurrencyPolicy: Replace", "waiting");
  rig.Run(absl::Minutes(1));
  const std::string uid = rig.Cron().active(0).uid();
  rig.PatchStatus<CronJob>("tick", "{status: {active: null, lastScheduleTime: null}}");
  CHECK(rig.Cron().active(0).uid() == uid);
  CHECK(rig.Cron().has_last_schedule_time());
}

TEST_CASE("a CronJob whose Job's name is taken says so, and goes on at its next time") {
  const CronRig rig(kEachMinute, "quick");
  rig.Add<Job>("{metadata: {name: tick-28333334}, spec: " + JobRig::JobSpec("", "quick") + "}");
  rig.Run(absl::Minutes(2));
  CHECK(rig.Times() == "22:15");
  CHECK(rig.Reasons("tick").contains("FailedCreate"));
}

}  // namespace
}  // namespace keelson::test
