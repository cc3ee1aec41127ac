// SPDX-License-Identifier: Apache-2.0
//
// Most rules here hold only for a write that changes what they are about, so that a status which
// predates them can still be updated.
#include <algorithm>

#include "api/batch/batch.h"
#include "keelson/meta/time.h"

namespace keelson::rules {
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
  const auto refuse = [&](bool broken, std::string_view why) {
    if (broken) field.Invalid(Value(), why);
  };
  refuse((old.complete && !now.complete) || (old.failed && !now.failed) ||
             (old.failing && !now.failing) || (old.succeeding && !now.succeeding),
         "a terminal condition cannot be taken back");
  refuse(now.complete && now.failed && !(old.complete && old.failed),
         "Complete and Failed cannot both be true");
  refuse(now.complete && now.failing && !(old.complete && old.failing),
         "Complete and FailureTarget cannot both be true");
  refuse(now.succeeding && (now.failed || now.failing),
         "SuccessCriteriaMet cannot be true along with Failed or FailureTarget");
  refuse(now.failed && !old.failed && !now.failing, "Failed needs FailureTarget to be true");
  refuse(now.complete && !now.succeeding && (!old.complete || success_policy),
         "Complete needs SuccessCriteriaMet to be true");
  refuse(now.succeeding && !old.succeeding && old.complete,
         "SuccessCriteriaMet cannot become true after Complete");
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
  if (start_moved && old.has_start_time() && !job.spec().suspend()) {
    start_field.Required("can only change while the job is suspended");
  }
  const bool never_runs =
      job.spec().suspend() && job.spec().has_completions() && job.spec().completions() == 0;
  if (now.finished() && !status.has_start_time() && !never_runs &&
      (start_moved || !before.finished())) {
    start_field.Required("a finished job needs it");
  }

  const Field end_field = field / "completionTime";
  if (now.complete != status.has_completion_time() &&
      (end_moved || now.complete != before.complete)) {
    if (now.complete) {
      end_field.Required("a complete job needs it");
    } else {
      end_field.Invalid(status.completion_time(), "needs the Complete condition to be true");
    }
  }
  if (!status.has_completion_time()) return;
  if (old.has_completion_time())
    end_field.Immutable(status.completion_time(), old.completion_time());
  if (end < start && (start_moved || end_moved)) {
    end_field.Invalid(status.completion_time(), "cannot be before `startTime`");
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
  if (status.failed() < old.failed()) (field / "failed").Invalid(status.failed(), "cannot fall");
  // An elastic job forgets the successes of the indexes that it drops.
  const bool elastic =
      IsIndexed(job.spec()) && job.spec().completions() == job.spec().parallelism();
  if (status.succeeded() < old.succeeded() && !elastic) {
    (field / "succeeded").Invalid(status.succeeded(), "cannot fall");
  }
  if (status.has_ready() && status.ready() > status.active() &&
      (status.ready() != old.ready() || status.active() != old.active())) {
    (field / "ready").Invalid(status.ready(), "cannot be greater than status.active");
  }
  const batch::v1::UncountedTerminatedPods& uncounted = status.uncounted_terminated_pods();
  ValidateUncountedPods(uncounted, field / "uncountedTerminatedPods");

  if (!JobProgress(status).finished()) return;
  const bool newly = !JobProgress(old).finished();
  const auto none_left = [&](const char* name, int count, bool changed) {
    if (count > 0 && (newly || changed)) (field / name).Invalid(count, "a finished job has none");
  };
  none_left("active", status.active(), status.active() != old.active());
  none_left("terminating", status.terminating(), status.terminating() != old.terminating());
  none_left("uncountedTerminatedPods", uncounted.succeeded_size() + uncounted.failed_size(),
            !Same(uncounted, old.uncounted_terminated_pods()));
}

bool IndexesOverlap(const std::vector<IndexRange>& a, const std::vector<IndexRange>& b) {
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end();) {
    if (x->first <= y->last && y->first <= x->last) return true;
    ++(x->last < y->last ? x : y);
  }
  return false;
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
    completed_field.Invalid(status.completed_indexes(), "only an Indexed job has them");
  }
  if (failed_changed && status.has_failed_indexes() && !spec.has_backoff_limit_per_index()) {
    failed_field.Invalid(status.failed_indexes(), "needs `backoffLimitPerIndex`");
  }
  if (!spec.has_completions()) return;
  FieldErrors ignored;
  const auto completed = ParseIndexes(status.completed_indexes(), spec.completions(),
                                      completed_changed ? completed_field : Field(ignored));
  const auto failed = ParseIndexes(status.failed_indexes(), spec.completions(),
                                   failed_changed ? failed_field : Field(ignored));
  if (completed && failed && IndexesOverlap(*completed, *failed)) {
    failed_field.Invalid(status.failed_indexes(), "cannot overlap `completedIndexes`");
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

}  // namespace keelson::rules
