// SPDX-License-Identifier: Apache-2.0
//
// Most rules here hold only for a write that changes what they are about, so that a status which
// predates them can still be updated.
#include <algorithm>

#include "base/strings.h"
#include "keelson/meta/time.h"
#include "resources/batch/job.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using batch::v1::JobSpec;
using batch::v1::JobStatus;

// How far a job has come, by its conditions.
struct JobProgress {
  explicit JobProgress(const JobStatus& status)
      : complete(HasCondition(status, "Complete")),
        failed(HasCondition(status, "Failed")),
        succeeding(HasCondition(status, "SuccessCriteriaMet")),
        failing(HasCondition(status, "FailureTarget")) {}

  bool finished() const { return complete || failed; }

  bool complete;
  bool failed;
  bool succeeding;
  bool failing;
};

void ValidateJobConditions(const JobProgress& now, const JobProgress& old, bool success_policy,
                           const Field& field) {
  const auto refuse = [&](bool broken, std::string_view deed) {
    if (broken) RefuseWhole(Cat("cannot ", deed), field);
  };
  refuse(old.complete && !now.complete, "disable the terminal Complete=True condition");
  refuse(old.failed && !now.failed, "disable the terminal Failed=True condition");
  refuse(old.failing && !now.failing, "disable the terminal FailureTarget=True condition");
  refuse(old.succeeding && !now.succeeding, "disable the SuccessCriteriaMet=True condition");
  refuse(now.complete && now.failed && !(old.complete && old.failed),
         "set Complete=True and Failed=true conditions");
  refuse(now.complete && now.failing && !(old.complete && old.failing),
         "set Complete=True and FailureTarget=true conditions");
  refuse(now.succeeding && now.failed, "set SuccessCriteriaMet=True and Failed=true conditions");
  refuse(now.succeeding && now.failing,
         "set SuccessCriteriaMet=True and FailureTarget=true conditions");
  refuse(now.failed && !old.failed && !now.failing,
         "set Failed=True condition without the FailureTarget=true condition");
  refuse(now.complete && !old.complete && !now.succeeding,
         "set Complete=True condition without the SuccessCriteriaMet=true condition");
  refuse(now.complete && !now.succeeding && success_policy,
         "set Complete=True for Job with SuccessPolicy unless SuccessCriteriaMet=True");
  refuse(now.succeeding && !old.succeeding && old.complete,
         "set SuccessCriteriaMet=True for Job already has Complete=true conditions");
}

bool IsResumption(const JobStatus& status, const JobStatus& old) {
  if (!HasCondition(old, "Suspended")) return false;
  for (const batch::v1::JobCondition& condition : status.conditions()) {
    if (condition.type() == "Suspended" && condition.status() == "False") return true;
  }
  return false;
}

void ValidateJobTimes(const batch::v1::Job& job, const JobStatus& old, const Field& field) {
  const JobStatus& status = job.status();
  const JobProgress now(status);
  const JobProgress before(old);
  const absl::Time start = ToTime(status.start_time());
  const absl::Time end = ToTime(status.completion_time());
  const bool start_moved = start != ToTime(old.start_time());
  const bool end_moved = end != ToTime(old.completion_time());

  const Field start_field = field / "startTime";
  if (start_moved && old.has_start_time() && !job.spec().suspend() && !IsResumption(status, old)) {
    start_field.Required("startTime cannot be removed for unsuspended job");
  }
  const bool never_runs =
      job.spec().suspend() && job.spec().has_completions() && job.spec().completions() == 0;
  if (now.finished() && !status.has_start_time() && !never_runs &&
      (start_moved || !before.finished())) {
    start_field.Required("startTime is required for finished job");
  }

  const Field end_field = field / "completionTime";
  if (now.complete != status.has_completion_time() &&
      (end_moved || now.complete != before.complete)) {
    if (now.complete) {
      end_field.Required("completionTime is required for Complete jobs");
    } else {
      end_field.Invalid(status.completion_time(),
                        "cannot set completionTime when there is no Complete=True condition");
    }
  }
  if (!status.has_completion_time()) return;
  if (old.has_completion_time())
    end_field.Immutable(status.completion_time(), old.completion_time());
  if (end < start && (start_moved || end_moved)) {
    end_field.Invalid(status.completion_time(), "must be equal to or after `startTime`");
  }
}

void ValidateUncountedPods(const batch::v1::UncountedTerminatedPods& pods, const Field& field) {
  absl::flat_hash_set<std::string> seen;
  const auto check = [&](const std::string& uid, const Field& item) {
    if (uid.empty()) return item.Invalid(uid, "must not be empty");
    item.Unique(uid, seen);
  };
  (field / "succeeded").Each(pods.succeeded(), check);
  (field / "failed").Each(pods.failed(), check);
}

void ValidateJobCounts(const batch::v1::Job& job, const JobStatus& old, const Field& field) {
  const JobStatus& status = job.status();
  if (status.failed() < old.failed()) {
    (field / "failed").Invalid(status.failed(), "cannot decrease the failed counter");
  }
  // An elastic job forgets the successes of the indexes that it drops.
  const bool elastic =
      IsIndexed(job.spec()) && job.spec().completions() == job.spec().parallelism();
  if (status.succeeded() < old.succeeded() && !elastic) {
    (field / "succeeded").Invalid(status.succeeded(), "cannot decrease the succeeded counter");
  }
  if (status.has_ready() && status.ready() > status.active() &&
      (status.ready() != old.ready() || status.active() != old.active())) {
    (field / "ready").Invalid(status.ready(), "cannot set more ready pods than active");
  }
  const batch::v1::UncountedTerminatedPods& uncounted = status.uncounted_terminated_pods();
  ValidateUncountedPods(uncounted, field / "uncountedTerminatedPods");

  if (!JobProgress(status).finished()) return;
  const bool newly = !JobProgress(old).finished();
  const auto none_left = [&](const char* name, int count, bool changed) {
    if (count > 0 && (newly || changed)) {
      (field / name).Invalid(count, Cat(name, ">0 is invalid for finished job"));
    }
  };
  none_left("active", status.active(), status.active() != old.active());
  none_left("terminating", status.terminating(), status.terminating() != old.terminating());
  if (uncounted.succeeded_size() + uncounted.failed_size() > 0 &&
      (newly || !Same(uncounted, old.uncounted_terminated_pods()))) {
    (field / "uncountedTerminatedPods").Invalid(uncounted, "must be empty for finished job");
  }
}

std::optional<std::int64_t> FirstSharedIndex(const std::vector<IndexRange>& a,
                                             const std::vector<IndexRange>& b) {
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    if (x->first <= y->last && y->first <= x->last) return std::max(x->first, y->first);
    ++(x->last < y->last ? x : y);
  }
  return std::nullopt;
}

void ValidateJobIndexes(const JobSpec& spec, const JobStatus& status, const JobStatus& old,
                        const Field& field) {
  const bool completed_changed = status.completed_indexes() != old.completed_indexes();
  const bool failed_changed = status.has_failed_indexes() != old.has_failed_indexes() ||
                              status.failed_indexes() != old.failed_indexes();
  if (!completed_changed && !failed_changed) return;
  const Field completed_field = field / "completedIndexes";
  const Field failed_field = field / "failedIndexes";
  if (completed_changed && !status.completed_indexes().empty() && !IsIndexed(spec)) {
    completed_field.Invalid(
        status.completed_indexes(),
        "cannot set non-empty completedIndexes when non-indexed completion mode");
  }
  if (failed_changed && status.has_failed_indexes() && !spec.has_backoff_limit_per_index()) {
    failed_field.Invalid(status.failed_indexes(),
                         "cannot set non-null failedIndexes when backoffLimitPerIndex is null");
  }
  if (!spec.has_completions()) return;
  FieldErrors ignored;
  const auto completed = ParseIndexes(status.completed_indexes(), spec.completions(),
                                      completed_changed ? completed_field : Field(ignored));
  const auto failed = ParseIndexes(status.failed_indexes(), spec.completions(),
                                   failed_changed ? failed_field : Field(ignored));
  if (!completed || !failed) return;
  if (const auto shared = FirstSharedIndex(*completed, *failed)) {
    failed_field.Invalid(status.failed_indexes(),
                         Cat("failedIndexes and completedIndexes overlap at index: ", *shared));
  }
}

}  // namespace

bool HasCondition(const JobStatus& status, std::string_view type) {
  return std::any_of(status.conditions().begin(), status.conditions().end(),
                     [&](const batch::v1::JobCondition& condition) {
                       return condition.type() == type && condition.status() == "True";
                     });
}

void ValidateJobStatus(const batch::v1::Job& job, const batch::v1::Job* old, const Field& root) {
  const Field field = root / "status";
  ValidateJobConditions(JobProgress(job.status()), JobProgress(old->status()),
                        job.spec().has_success_policy(), field / "conditions");
  ValidateJobTimes(job, old->status(), field);
  ValidateJobCounts(job, old->status(), field);
  ValidateJobIndexes(job.spec(), job.status(), old->status(), field);
}

}  // namespace keelson::resources
