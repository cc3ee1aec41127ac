// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/job_tally.h"

#include <utility>

#include "base/strings.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

void TallyJobPods(JobTally& tally) {
  const batch::v1::JobStatus& status = tally.job.status();
  const batch::v1::UncountedTerminatedPods& listed = status.uncounted_terminated_pods();
  for (const std::string& uid : listed.succeeded()) tally.uncounted.insert(uid);
  for (const std::string& uid : listed.failed()) tally.uncounted.insert(uid);
  tally.succeeded = std::int64_t{status.succeeded()} + listed.succeeded_size();
  tally.failed = std::int64_t{status.failed()} + listed.failed_size();
  for (const auto& pod : tally.pods) {
    if (!api::HasFinished(pod->status())) {
      (IsActivePod(*pod) ? tally.active : tally.terminating).push_back(pod);
    }
    if (!tally.IsUnrecorded(*pod)) continue;
    if (pod->status().phase() == "Succeeded") ++tally.succeeded;
    if (IsFailureFor(tally.job, *pod) && RuleOnFailure(tally.job, *pod).counts()) ++tally.failed;
  }
}

// An index that has ended one way never ends the other.
void TallyCompletedIndexes(JobTally& tally) {
  const batch::v1::Job& job = tally.job;
  tally.completed_indexes = IndexSet(job.status().completed_indexes(), job.spec().completions());
  tally.failed_indexes = IndexSet(job.status().failed_indexes(), job.spec().completions());
  for (const auto& pod : tally.pods) {
    if (pod->status().phase() != "Succeeded" || !tally.IsUnrecorded(*pod)) continue;
    const std::int32_t index = *CompletionIndexOf(job, *pod);
    if (!tally.failed_indexes.Has(index)) tally.completed_indexes.Add(index);
  }
  tally.succeeded = tally.completed_indexes.Count();
}

bool ExhaustsIndex(const batch::v1::Job& job, const core::v1::Pod& failed) {
  const FailureRuling ruling = RuleOnFailure(job, failed);
  return ruling.action == "FailIndex" ||
         (ruling.counts() &&
          IndexFailures::Before(failed).counted >= job.spec().backoff_limit_per_index());
}

bool IsLaterTry(const core::v1::Pod& pod, const core::v1::Pod& other) {
  return std::pair(IndexFailures::Before(pod).total(), PodEndTime(pod)) >
         std::pair(IndexFailures::Before(other).total(), PodEndTime(other));
}

void TallyFailedIndexes(JobTally& tally) {
  for (const auto& pod : tally.pods) {
    if (!IsTrackedPod(pod->metadata()) || !IsFailureFor(tally.job, *pod)) continue;
    const std::optional<std::int32_t> index = CompletionIndexOf(tally.job, *pod);
    if (!index || tally.completed_indexes.Has(*index) || tally.failed_indexes.Has(*index)) continue;
    const core::v1::Pod*& last = tally.to_retry[*index];
    if (last == nullptr || IsLaterTry(*pod, *last)) last = pod.get();
    if (ExhaustsIndex(tally.job, *pod)) {
      tally.failed_indexes.Add(*index);
      tally.to_retry.erase(*index);
    }
  }
  for (const auto& pod : tally.active) {
    if (const auto index = CompletionIndexOf(tally.job, *pod)) tally.to_retry.erase(*index);
  }
}

// The time that a Job has starts anew when it is resumed.
void TallyJobTimes(JobTally& tally) {
  const batch::v1::Job& job = tally.job;
  tally.start = ToTime(job.status().start_time());
  if (job.spec().suspend()) return;
  if (tally.start == absl::InfinitePast() ||
      IsConditionTrue(job.status().conditions(), "Suspended")) {
    tally.start = ToTime(MakeTime(tally.now));
  }
  if (job.spec().has_active_deadline_seconds()) {
    tally.deadline = tally.start + absl::Seconds(job.spec().active_deadline_seconds());
  }
}

std::optional<JobVerdict> RecordedJobVerdict(const batch::v1::JobStatus& status) {
  for (const batch::v1::JobCondition& condition : status.conditions()) {
    const bool success = condition.type() == "SuccessCriteriaMet";
    if ((success || condition.type() == "FailureTarget") && condition.status() == "True") {
      return JobVerdict{success, condition.reason(), condition.message()};
    }
  }
  return std::nullopt;
}

bool HasRestartedTooOften(const JobTally& tally) {
  const batch::v1::JobSpec& spec = tally.job.spec();
  if (spec.template_().spec().restart_policy() != "OnFailure") return false;
  std::int64_t restarts = 0;
  for (const auto& pod : tally.pods) {
    const core::v1::PodStatus& status = pod->status();
    if (status.phase() != "Running" && status.phase() != "Pending") continue;
    for (const auto& init : status.init_container_statuses()) restarts += init.restart_count();
    for (const auto& container : status.container_statuses()) restarts += container.restart_count();
  }
  return restarts > 0 && restarts >= spec.backoff_limit();
}

std::optional<JobVerdict> JobFailure(const JobTally& tally) {
  const batch::v1::JobSpec& spec = tally.job.spec();
  for (const auto& pod : tally.pods) {
    if (!IsFailureFor(tally.job, *pod)) continue;
    const FailureRuling ruling = RuleOnFailure(tally.job, *pod);
    if (ruling.action == "FailJob") return JobVerdict{false, "PodFailurePolicy", ruling.why};
  }
  if (tally.failed > spec.backoff_limit() || HasRestartedTooOften(tally)) {
    return JobVerdict{false, "BackoffLimitExceeded", "Job has reached the specified backoff limit"};
  }
  if (tally.now >= tally.deadline) {
    return JobVerdict{false, "DeadlineExceeded", "Job was active longer than specified deadline"};
  }
  const std::int32_t lost = tally.failed_indexes.Count();
  if (spec.has_max_failed_indexes() && lost > spec.max_failed_indexes()) {
    return JobVerdict{false, "MaxFailedIndexesExceeded",
                      "Job has exceeded the specified maximal number of failed indexes"};
  }
  if (lost > 0 && lost + tally.succeeded >= spec.completions()) {
    return JobVerdict{false, "FailedIndexes", "Job has failed indexes"};
  }
  return std::nullopt;
}

bool MeetsSuccessRule(const batch::v1::SuccessPolicyRule& rule, const JobTally& tally) {
  if (!rule.has_succeeded_indexes()) return tally.succeeded >= rule.succeeded_count();
  IndexSet indexes(rule.succeeded_indexes(), tally.job.spec().completions());
  const std::int64_t named = indexes.Count();
  indexes.Add(tally.completed_indexes);
  const std::int64_t met = named + tally.succeeded - indexes.Count();
  return named > 0 &&
         (met == named || (rule.has_succeeded_count() && met >= rule.succeeded_count()));
}

std::optional<JobVerdict> JobSuccess(const JobTally& tally) {
  const batch::v1::JobSpec& spec = tally.job.spec();
  for (int i = 0; tally.succeeded > 0 && i < spec.success_policy().rules_size(); ++i) {
    if (MeetsSuccessRule(spec.success_policy().rules(i), tally)) {
      return JobVerdict{true, "SuccessPolicy", Cat("Matched rules at index ", i)};
    }
  }
  if (tally.active.empty() &&
      tally.succeeded >= (spec.has_completions() ? spec.completions() : 1)) {
    return JobVerdict{true, "CompletionsReached", "Reached expected number of succeeded pods"};
  }
  return std::nullopt;
}

}  // namespace

JobTally::JobTally(const batch::v1::Job& of, Pods owned, absl::Time at)
    : job(of), pods(std::move(owned)), now(at) {
  TallyJobPods(*this);
  if (IsIndexedJob(job)) TallyCompletedIndexes(*this);
  if (job.spec().has_backoff_limit_per_index()) TallyFailedIndexes(*this);
  TallyJobTimes(*this);
  verdict = RecordedJobVerdict(job.status());
  if (!verdict) verdict = JobFailure(*this);
  if (!verdict) verdict = JobSuccess(*this);
}

bool JobTally::IsUnrecorded(const core::v1::Pod& pod) const {
  return IsTrackedPod(pod.metadata()) && !uncounted.contains(pod.metadata().uid()) &&
         (!IsIndexedJob(job) || CompletionIndexOf(job, pod));
}

}  // namespace keelson::controllers
