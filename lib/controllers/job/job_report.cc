// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/job_report.h"

#include <algorithm>

#include "controllers/common/pod_control.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

// Takes out the uids that are not `tracked`, and returns how many.
int DropUntrackedUids(google::protobuf::RepeatedPtrField<std::string>& uids,
                      const std::set<std::string>& tracked) {
  int kept = 0;
  for (int i = 0; i < uids.size(); ++i) {
    if (tracked.contains(uids[i])) uids.SwapElements(i, kept++);
  }
  const int dropped = uids.size() - kept;
  uids.DeleteSubrange(kept, dropped);
  return dropped;
}

void CountReleasedPods(const JobTally& tally, batch::v1::JobStatus& status) {
  batch::v1::UncountedTerminatedPods& listed = *status.mutable_uncounted_terminated_pods();
  if (tally.uncounted.empty()) return;
  std::set<std::string> tracked;
  for (const auto& pod : tally.pods) {
    if (IsTrackedPod(pod->metadata())) tracked.insert(pod->metadata().uid());
  }
  status.set_succeeded(status.succeeded() +
                       DropUntrackedUids(*listed.mutable_succeeded(), tracked));
  status.set_failed(status.failed() + DropUntrackedUids(*listed.mutable_failed(), tracked));
}

bool IsSettledPod(const JobTally& tally, const core::v1::Pod& pod) {
  if (pod.status().phase() == "Succeeded") return true;
  if (!IsFailureFor(tally.job, pod)) return false;
  const auto kept = tally.to_retry.find(CompletionIndexOf(tally.job, pod).value_or(-1));
  return kept == tally.to_retry.end() || kept->second != &pod;
}

// Whatever still runs when a Job fails has failed with it.
void RecordJobPods(const JobTally& tally, bool leaving, JobReport& report) {
  batch::v1::UncountedTerminatedPods& listed = *report.status.mutable_uncounted_terminated_pods();
  const bool failing = tally.verdict && !tally.verdict->success;
  for (const auto& pod : tally.pods) {
    if (!IsTrackedPod(pod->metadata())) continue;
    if (!leaving && !tally.verdict && !IsSettledPod(tally, *pod)) continue;
    if (tally.IsUnrecorded(*pod)) {
      // The list is bounded. The others get their turn when these have had theirs.
      if (listed.succeeded_size() + listed.failed_size() >= PodControl::kBurst) continue;
      if (pod->status().phase() == "Succeeded") {
        if (!IsIndexedJob(tally.job)) listed.add_succeeded(pod->metadata().uid());
      } else if ((failing || IsFailureFor(tally.job, *pod)) &&
                 RuleOnFailure(tally.job, *pod).counts()) {
        listed.add_failed(pod->metadata().uid());
      }
    }
    report.recorded.push_back(pod);
  }
}

void ReportJobIndexes(const JobTally& tally, batch::v1::JobStatus& status) {
  const batch::v1::JobSpec& spec = tally.job.spec();
  // The server lets the counter fall only while the two are equal.
  const std::int32_t least = spec.completions() == spec.parallelism() ? 0 : status.succeeded();
  status.set_succeeded(std::max(tally.completed_indexes.Count(), least));
  status.set_completed_indexes(tally.completed_indexes.ToString());
  if (spec.has_backoff_limit_per_index())
    status.set_failed_indexes(tally.failed_indexes.ToString());
}

void SetJobCondition(batch::v1::JobStatus& status, const Observation& seen, absl::Time now) {
  if (!SetCondition(*status.mutable_conditions(), seen, now)) return;
  for (batch::v1::JobCondition& condition : *status.mutable_conditions()) {
    if (condition.type() == seen.type) *condition.mutable_last_probe_time() = MakeTime(now);
  }
}

// Only the write that tells of a resumption may move the start.
void ReportSuspension(const JobTally& tally, batch::v1::JobStatus& status) {
  if (tally.job.spec().suspend()) {
    SetJobCondition(status, {"Suspended", true, "JobSuspended", "Job suspended"}, tally.now);
  } else if (IsConditionTrue(status.conditions(), "Suspended")) {
    SetJobCondition(status, {"Suspended", false, "JobResumed", "Job resumed"}, tally.now);
    *status.mutable_start_time() = MakeTime(tally.start);
  }
}

void ReportJobVerdict(const JobTally& tally, JobReport& report) {
  const auto& [success, reason, message] = *tally.verdict;
  batch::v1::JobStatus& status = report.status;
  SetJobCondition(status, {success ? "SuccessCriteriaMet" : "FailureTarget", true, reason, message},
                  tally.now);
  if (!tally.active.empty() || !tally.terminating.empty() || !report.recorded.empty()) return;
  SetJobCondition(status, {success ? "Complete" : "Failed", true, reason, message}, tally.now);
  const batch::v1::JobSpec& spec = tally.job.spec();
  const bool had_no_work = spec.has_completions() && spec.completions() == 0;
  if (!status.has_start_time() && !had_no_work) *status.mutable_start_time() = MakeTime(tally.now);
  if (success) {
    *status.mutable_completion_time() = MakeTime(std::max(tally.now, ToTime(status.start_time())));
  }
}

}  // namespace

JobReport ReportOnJob(const JobTally& tally, bool leaving) {
  JobReport report;
  batch::v1::JobStatus& status = report.status = tally.job.status();
  int ready = 0;
  for (const auto& pod : tally.active) ready += IsReadyPod(*pod) ? 1 : 0;
  status.set_active(static_cast<int>(tally.active.size()));
  status.set_ready(ready);
  status.set_terminating(static_cast<int>(tally.terminating.size()));
  if (!status.has_start_time() && !tally.job.spec().suspend()) {
    *status.mutable_start_time() = MakeTime(tally.start);
  }
  CountReleasedPods(tally, status);
  RecordJobPods(tally, leaving, report);
  if (IsIndexedJob(tally.job)) ReportJobIndexes(tally, status);
  if (tally.verdict) {
    ReportJobVerdict(tally, report);
  } else if (!leaving) {
    ReportSuspension(tally, status);
  }
  return report;
}

}  // namespace keelson::controllers
