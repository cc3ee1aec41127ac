// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/jobs.h"

#include "controllers/workloads/job_rig.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/meta/time.h"

namespace keelson::test {
namespace {

using batch::v1::Job;
using core::v1::Pod;

constexpr char kJobCompleted[] =
    "SuccessCriteriaMet:CompletionsReached Complete:CompletionsReached";

std::string JobFailedFor(const std::string& reason) {
  return "FailureTarget:" + reason + " Failed:" + reason;
}

std::string ActiveHosts(const JobRig& rig) {
  std::string hosts;
  for (const Pod& pod : rig.Active()) hosts += (hosts.empty() ? "" : " ") + pod.spec().hostname();
  return hosts;
}

int HeldPodCount(const JobRig& rig) {
  int held = 0;
  for (const Pod& pod : rig.All<Pod>()) held += pod.metadata().finalizers_size();
  return held;
}

TEST_CASE("a Job completes on a clock that stands still, with no pod too many") {
  const JobRig rig;
  rig.AddJob("completions: 7, parallelism: 3", "quick");
  CHECK(rig.Conditions() == kJobCompleted);
  CHECK(rig.Status().succeeded() == 7);
  CHECK(ToTime(rig.Status().completion_time()) == rig.clock()->Now());
  CHECK(rig.All<Pod>().size() == 7);
  CHECK(HeldPodCount(rig) == 0);
  CHECK(rig.Reasons("work") == std::set<std::string>{"Completed", "SuccessfulCreate"});
}

TEST_CASE("a Job follows its parallelism, and the pods that it gives up are no failures") {
  const JobRig rig;
  rig.AddJob("completions: 4, parallelism: 3, backoffLimit: 0");
  CHECK(rig.Status().ready() == 3);
  rig.EditJob("parallelism: 1");
  CHECK(rig.All<Pod>().size() == 1);
  rig.EditJob("parallelism: 9");
  CHECK(rig.Status().active() == 4);
  CHECK(rig.Status().failed() + rig.Status().succeeded() == 0);
}

TEST_CASE("a Job without completions starts no pod after a success, and waits for the rest") {
  const JobRig rig;
  rig.AddJob("parallelism: 2");
  rig.Exit(0, 0);
  CHECK(rig.Status().active() == 1);
  CHECK(rig.Conditions().empty());
  rig.Exit(0, 1);
  CHECK(rig.Conditions() == kJobCompleted);
}

TEST_CASE("an Indexed Job tells each pod its index, and can grow and shrink") {
  const JobRig rig;
  rig.AddJob("completionMode: Indexed, completions: 5, parallelism: 2");
  const Pod second = rig.Active().at(1);
  CHECK(second.metadata().name().starts_with("work-1-"));
  CHECK(second.metadata().labels().at("batch.kubernetes.io/job-completion-index") == "1");
  CHECK(second.spec().containers(0).env(0).name() == "JOB_COMPLETION_INDEX");
  for (int i = 0; i < 3; ++i) rig.Exit(1, 0);
  CHECK(ActiveHosts(rig) == "work-0 work-4");
  CHECK(rig.Status().completed_indexes() == "1-3");

  rig.EditJob("completions: 3, parallelism: 3");
  CHECK(ActiveHosts(rig) == "work-0");
  CHECK(rig.Status().completed_indexes() == "1,2");
  CHECK(rig.Status().succeeded() == 2);
  rig.EditJob("completions: 4, parallelism: 4");
  CHECK(ActiveHosts(rig) == "work-0 work-3");
}

TEST_CASE("a Job with billions of indexes costs no more than its pods") {
  const JobRig rig;
  rig.AddJob("completionMode: Indexed, completions: 2147483647, parallelism: 1");
  rig.Exit(0, 0);
  CHECK(ActiveHosts(rig) == "work-1");
}

TEST_CASE("failed pods are replaced ever later, until the Job fails") {
  const JobRig rig;
  rig.AddJob("backoffLimit: 3", "broken");
  std::size_t made = 1;
  for (const int pause : {10, 20, 40}) {
    rig.Run(absl::Seconds(pause - 1));
    CHECK(rig.All<Pod>().size() == made);
    rig.Run(absl::Seconds(1));
    CHECK(rig.All<Pod>().size() == ++made);
  }
  CHECK(rig.Conditions() == JobFailedFor("BackoffLimitExceeded"));
  CHECK(rig.Status().failed() == 4);
  CHECK(rig.Reasons("work").contains("BackoffLimitExceeded"));
}

TEST_CASE("a success ends a Job's back-off") {
  const JobRig rig;
  rig.AddJob("completions: 3, parallelism: 2");
  rig.Exit(0, 1);
  CHECK(rig.Status().active() == 1);
  rig.Exit(0, 0);
  CHECK(rig.Status().active() == 2);
}

TEST_CASE("restarts count against a Job's limit") {
  const JobRig rig;
  rig.AddJob("backoffLimit: 2", "broken", "OnFailure");
  rig.Run(absl::Minutes(2));
  CHECK(rig.Conditions() == JobFailedFor("BackoffLimitExceeded"));
  CHECK(rig.Status().failed() == 1);
  CHECK(rig.All<Pod>().empty());
}

TEST_CASE("each index has its own tries and its own back-off") {
  const JobRig rig;
  rig.AddJob("completionMode: Indexed, completions: 2, parallelism: 2, backoffLimitPerIndex: 1");
  rig.Exit(0, 1);
  CHECK(ActiveHosts(rig) == "work-1");
  rig.Run(absl::Seconds(10));
  CHECK(rig.Active().at(0).metadata().annotations().at(
            "batch.kubernetes.io/job-index-failure-count") == "1");
  rig.Exit(0, 1);
  CHECK(rig.Status().failed_indexes() == "0");

  SECTION("the Job fails when the others are done") {
    rig.Exit(0, 0);
    CHECK(rig.Conditions() == JobFailedFor("FailedIndexes"));
    CHECK(rig.Status().failed() == 2);
  }
  SECTION("or when too many have failed") {
    rig.EditJob("maxFailedIndexes: 0");
    CHECK(rig.Conditions() == JobFailedFor("MaxFailedIndexesExceeded"));
  }
}

TEST_CASE("a Job's deadline stands still while it is suspended, and its end waits for its pods") {
  const JobRig rig;
  rig.AddJob("activeDeadlineSeconds: 60", "slow");
  rig.Run(absl::Seconds(59));
  rig.EditJob("suspend: true");
  rig.Advance(absl::Hours(1));
  CHECK(rig.Conditions() == "Suspended:JobSuspended");
  CHECK(rig.All<Pod>().empty());

  rig.EditJob("suspend: false");
  CHECK(ToTime(rig.Status().start_time()) == rig.clock()->Now());
  rig.Run(absl::Seconds(59));
  CHECK(rig.Conditions().empty());
  rig.Run(absl::Seconds(1));
  CHECK(rig.Conditions() == "FailureTarget:DeadlineExceeded");
  CHECK(rig.Status().terminating() == 1);
  rig.Run(absl::Seconds(20));
  CHECK(rig.Conditions() == JobFailedFor("DeadlineExceeded"));
  CHECK(rig.Status().failed() == 1);
  CHECK(rig.Reasons("work").contains("Resumed"));
}

TEST_CASE("a Job whose pods are refused says so, and still meets its deadline") {
  const JobRig rig;
  rig.Add<core::v1::ResourceQuota>("{metadata: {name: none}, spec: {hard: {pods: '0'}}}");
  rig.AddJob("activeDeadlineSeconds: 30");
  CHECK(rig.Reasons("work").contains("FailedCreate"));
  rig.Run(absl::Seconds(30));
  CHECK(rig.Conditions() == JobFailedFor("DeadlineExceeded"));
}

TEST_CASE("a failure policy ignores some exits and ends the Job at others") {
  const JobRig rig;
  rig.AddJob(R"(backoffLimit: 0, podFailurePolicy: {rules: [
      {action: Ignore, onExitCodes: {operator: In, values: [3]}},
      {action: FailJob, onExitCodes: {operator: NotIn, values: [1]}}]})");
  rig.Exit(0, 3);
  rig.Run(absl::Seconds(10));
  CHECK(rig.Status().failed() == 0);
  const std::string name = rig.Active().at(0).metadata().name();
  rig.Exit(0, 42);
  CHECK(rig.Conditions() == JobFailedFor("PodFailurePolicy"));
  CHECK(rig.Status().conditions(1).message() ==
        "Container c for pod default/" + name +
            " failed with exit code 42 matching FailJob rule at index 1");
}

TEST_CASE("a success policy ends a Job early, and what still ran has not failed") {
  const JobRig rig;
  rig.AddJob(R"(completionMode: Indexed, completions: 4, parallelism: 4,
      successPolicy: {rules: [{succeededIndexes: '1-3', succeededCount: 2}]})");
  rig.Exit(0, 0);
  rig.Exit(0, 0);
  CHECK(rig.Conditions().empty());
  rig.Exit(0, 0);
  CHECK(rig.Conditions() == "SuccessCriteriaMet:SuccessPolicy Complete:SuccessPolicy");
  CHECK(rig.Status().succeeded() == 3);
  CHECK(rig.Status().failed() == 0);
}

TEST_CASE("a terminating pod is replaced at once or at its end, as the Job says") {
  const bool waits = GENERATE(false, true);
  const JobRig rig;
  rig.AddJob(waits ? "podReplacementPolicy: Failed" : "", "slow");
  rig.Remove<Pod>(rig.Active().at(0).metadata().name());
  rig.Run(absl::Seconds(15));
  CHECK(rig.Status().terminating() == 1);
  CHECK(rig.Status().active() == (waits ? 0 : 1));
}

TEST_CASE("a Job that another controller manages is left alone") {
  const JobRig rig;
  rig.AddJob("managedBy: example.com/queue");
  CHECK(rig.All<Pod>().empty());
  CHECK_FALSE(rig.Status().has_start_time());
}

TEST_CASE("a pod that no Job will count loses its finalizer") {
  const JobRig rig;
  rig.AddJob("");
  SECTION("when its Job goes and leaves it") {
    rig.Remove<Job>("work");
    CHECK(rig.Active().size() == 1);
    CHECK(HeldPodCount(rig) == 0);
  }
  SECTION("when it goes with its Job") {
    rig.Remove<Job>("work", {.propagation = GENERATE(DeleteOptions::Propagation::kBackground,
                                                     DeleteOptions::Propagation::kForeground)});
    CHECK(rig.All<Pod>().empty());
    CHECK(rig.All<Job>().empty());
  }
  SECTION("when it stops matching, until it is adopted again") {
    const std::string name = rig.Active().at(0).metadata().name();
    const std::string label = "{metadata: {labels: {batch.kubernetes.io/controller-uid: ";
    rig.Patch<Pod>(name, label + "null}}}");
    CHECK(rig.Get<Pod>(name).metadata().finalizers().empty());
    rig.EditJob("parallelism: 0");
    rig.PatchStatus<Pod>(name, "{status: {phase: Succeeded}}");
    rig.Patch<Pod>(name, label + "'" + rig.Get<Job>("work").metadata().uid() + "'}}}");
    CHECK(rig.Status().succeeded() == 1);
  }
}

TEST_CASE("a namespace goes while a Job holds a failed pod for its next try") {
  const JobRig rig;
  rig.Add<core::v1::Namespace>("{metadata: {name: brief}}");
  rig.Add<Job>("{metadata: {name: work, namespace: brief}, spec: " +
               JobRig::JobSpec("completionMode: Indexed, completions: 1, backoffLimitPerIndex: 5",
                               "broken") +
               "}");
  rig.Remove<core::v1::Namespace>("brief");
  CHECK(IsNotFound(rig.ApiOf<core::v1::Namespace>().Get(rig.context(), "brief").status()));
}

TEST_CASE("each pod counts once, at whichever write its controller crashes") {
  const std::string resource = GENERATE("jobs/status", "pods");
  const int nth = GENERATE(1, 2, 3, 4);
  const bool stored = GENERATE(false, true);
  JobRig rig({"job"});
  const testing::RequestMatch write = {.verb = resource == "pods" ? "patch" : "update",
                                       .resource = resource};
  const testing::Occurrence from_nth = {.nth = nth, .times = 1000};
  if (stored) {
    rig.traffic().LoseReply(write, from_nth);
  } else {
    rig.traffic().Fail(write, absl::InternalError("down"), from_nth);
  }
  testing::Program& program = rig.Start([](Manager& manager) { AddJobController(manager); });
  rig.AddJob("completions: 4, parallelism: 2", "quick");
  program.Kill();
  rig.traffic().ClearFaults();
  program.Restart();
  CHECK(rig.Conditions() == kJobCompleted);
  CHECK(rig.Status().succeeded() == 4);
  CHECK(rig.All<Pod>().size() == 4);
}

TEST_CASE("a Job whose pod cannot be released says so, and goes on when it can") {
  JobRig rig({"job"});
  rig.traffic().Fail({.verb = "patch", .resource = "pods"}, absl::InternalError("no"),
                     {.times = 1000});
  rig.Start([](Manager& manager) { AddJobController(manager); });
  rig.AddJob("", "quick");
  CHECK(rig.Status().uncounted_terminated_pods().succeeded_size() == 1);
  CHECK(rig.Reasons("work").contains("FailedUpdate"));
  rig.traffic().ClearFaults();
  rig.Run(absl::Minutes(1));
  CHECK(rig.Conditions() == kJobCompleted);
}

TEST_CASE("a controller whose cache of pods lags does not count what another has counted") {
  JobRig rig({"job"});
  rig.Start([](Manager& manager) { AddJobController(manager); });
  rig.AddJob("completions: 3, parallelism: 1");
  const std::string name = rig.Active().at(0).metadata().name();
  rig.traffic().Fail({.verb = "update", .resource = "jobs/status"}, absl::InternalError("down"),
                     {.times = 1000});
  rig.Exit(0, 0);
  rig.traffic().ClearFaults();

  // The test plays the other, unseen.
  rig.traffic().PauseWatches({.resource = "pods"});
  rig.Patch<Pod>(name, "{metadata: {finalizers: null}}");
  rig.PatchStatus<Job>("work", "{status: {succeeded: 1}}");
  rig.traffic().ResumeWatches();
  CHECK(rig.Status().succeeded() == 1);
}

TEST_CASE("a finished Job goes with its pods when its time to live is over") {
  const JobRig rig;
  rig.AddJob("ttlSecondsAfterFinished: 60");
  rig.Advance(absl::Hours(1));
  rig.Exit(0, 0);
  rig.Run(absl::Seconds(59));
  rig.EditJob("ttlSecondsAfterFinished: 100");
  rig.Run(absl::Seconds(40));
  CHECK(rig.All<Job>().size() == 1);
  rig.Run(absl::Seconds(1));
  CHECK(rig.All<Job>().empty());
  CHECK(rig.All<Pod>().empty());
}

}  // namespace
}  // namespace keelson::test
