// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/common/pod_control.h"
#include "controllers/job/job_plan.h"
#include "controllers/job/job_report.h"
#include "controllers/job/job_tracking.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/controllers/jobs.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

// What is kept of a Job from one turn to the next.
struct JobMemory {
  std::string uid;
  // As this controller last left it.
  batch::v1::JobStatus status;
  FailureStreak streak;
};

class JobRunner {
 public:
  JobRunner(Manager& manager, const Backoff& retries)
      : client_(manager.client()),
        retries_(retries),
        namespaces_(manager.GetCache(KindOf<core::v1::Namespace>())),
        jobs_(manager),
        pods_(manager, kJobTracking),
        events_(client_, "job-controller"),
        control_(pods_, KindOf<batch::v1::Job>(), events_) {}

  const Dependents<batch::v1::Job, core::v1::Pod>& pods() const { return pods_; }

  absl::StatusOr<Next> Reconcile(const Context& ctx, const batch::v1::Job& job) {
    if (FinalCondition(job) != nullptr || IsManagedElsewhere(job)) {
      Forget(ctx, KeyOf(job.metadata())).IgnoreError();
      return Next::OnChange();
    }
    const absl::Time now = client_.options().clock->Now();
    absl::Time wake = absl::InfiniteFuture();
    const absl::Status result = Turn(ctx, job, now, wake);
    // A retry's growing pause must not outlast the deadline.
    if (!result.ok() && !IsOvertaken(result) && wake - now < retries_.max) {
      return NotYet(ToStd(result.message()), std::min(wake - now, absl::Seconds(1)));
    }
    return UnlessOvertaken(result, wake - now);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& job) {
    const std::lock_guard lock(mutex_);
    memories_.erase(job);
    return absl::OkStatus();
  }

  std::vector<ObjectKey> JobsEndingWith(const Object& space) const {
    std::vector<ObjectKey> keys;
    if (!space.metadata().has_deletion_timestamp()) return keys;
    const auto jobs = jobs_.untyped().cache().List(space.metadata().name());
    for (const auto& job : jobs.value_or(SharedList<Object>()))
      keys.push_back(KeyOf(job->metadata()));
    return keys;
  }

 private:
  absl::Status Turn(const Context& ctx, const batch::v1::Job& job, absl::Time now,
                    absl::Time& wake) {
    JobMemory& memory = MemoryOf(job.metadata());
    const bool taking_over = !Equal(memory.status, job.status());
    if (taking_over) KEELSON_RETURN_IF_ERROR(CatchUp(ctx, job));
    KEELSON_ASSIGN_OR_RETURN(Pods owned, pods_.Claim(ctx, job));
    std::optional<JobTally> tally(std::in_place, job, std::move(owned), now);
    memory.streak.Note(*tally, taking_over);
    memory.status = job.status();

    const bool leaving = IsLeaving(job.metadata());
    absl::Status result;
    if (!tally->verdict && !leaving) {
      JobPodPlan plan = PlanJobPods(*tally, memory.streak);
      wake = std::min(plan.wake, tally->deadline);
      if (!plan.surplus.empty() || !plan.missing.empty()) {
        result = Scale(ctx, job.metadata(), std::move(plan));
        KEELSON_ASSIGN_OR_RETURN(owned, pods_.Of(job));
        tally.emplace(job, std::move(owned), now);
        memory.streak.Note(*tally, false);
      }
    }
    result.Update(Report(ctx, *tally, leaving, memory));
    return result;
  }

  // Valid until the Job's next turn, since it has one at a time.
  JobMemory& MemoryOf(const ObjectMeta& job) {
    const std::lock_guard lock(mutex_);
    JobMemory& memory = memories_[KeyOf(job)];
    if (memory.uid != job.uid()) {
      memory = JobMemory();
      memory.uid = job.uid();
    }
    return memory;
  }

  // Another controller has written the status. If the cache of pods were behind that, it would show
  // a finalizer on a pod that is counted already.
  absl::Status CatchUp(const Context& ctx, const batch::v1::Job& job) const {
    const std::optional<LabelSelector> selector = OwnersSelector(job.spec().selector());
    if (!selector) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(const Pods cached, pods_.Of(job));
    const Api<core::v1::Pod> api(client_, job.metadata().namespace_());
    KEELSON_ASSIGN_OR_RETURN(const auto stored, api.List(ctx, {.labels = selector->ToString()}));
    std::set<std::string> present;
    for (const core::v1::Pod& pod : stored.items) {
      present.insert(pod.metadata().uid());
      KEELSON_RETURN_IF_ERROR(pods_.cache().WaitFor(ctx, pod));
    }
    for (const auto& pod : cached) {
      const ObjectMeta& metadata = pod->metadata();
      if (present.contains(metadata.uid()) || !selector->Matches(metadata.labels())) continue;
      return ConflictError(KindOf<core::v1::Pod>().group_resource(), metadata.name(),
                           "it has gone, which the cache is yet to show");
    }
    return absl::OkStatus();
  }

  // A namespace's Jobs are deleted only once its pods have gone.
  bool IsLeaving(const ObjectMeta& job) const {
    const auto space = namespaces_.Get({"", job.namespace_()});
    return job.has_deletion_timestamp() ||
           (space.ok() && (*space)->metadata().has_deletion_timestamp());
  }

  absl::Status Release(const Context& ctx, const ObjectMeta& job, const Pods& pods) const {
    absl::Status result = ReleaseJobPods(ctx, pods_, pods);
    if (!result.ok() && !IsOvertaken(result) && !ctx.done()) {
      events_.Record(
          ctx, KindOf<batch::v1::Job>().gvk, job,
          {"Warning", "FailedUpdate", Cat("Error removing a pod's finalizer: ", result.message())});
    }
    return result;
  }

  absl::Status Scale(const Context& ctx, const ObjectMeta& job, JobPodPlan plan) const {
    // Released first, so that no one takes their deletion for a failure.
    KEELSON_RETURN_IF_ERROR(Release(ctx, job, plan.surplus));
    KEELSON_RETURN_IF_ERROR(control_.Delete(ctx, job, plan.surplus));
    return control_.Create(ctx, job, std::move(plan.missing));
  }

  absl::Status Report(const Context& ctx, const JobTally& tally, bool leaving,
                      JobMemory& memory) const {
    JobReport report = ReportOnJob(tally, leaving);
    if (!Equal(report.status, tally.job.status())) {
      batch::v1::Job job = tally.job;
      *job.mutable_status() = std::move(report.status);
      KEELSON_ASSIGN_OR_RETURN(job, jobs_.UpdateStatus(ctx, std::move(job)));
      memory.status = job.status();
      Announce(ctx, tally.job.status(), job);
    }
    absl::Status result = Release(ctx, tally.job.metadata(), report.recorded);
    if (!tally.verdict) return result;
    // A pod that was deleted before it was recorded would be a failure, even of a Job that
    // succeeds.
    KEELSON_ASSIGN_OR_RETURN(const Pods owned, pods_.Of(tally.job));
    Pods running;
    for (const auto& pod : owned) {
      if (IsActivePod(*pod) && !IsTrackedPod(pod->metadata())) running.push_back(pod);
    }
    result.Update(control_.Delete(ctx, tally.job.metadata(), running));
    return result;
  }

  void Announce(const Context& ctx, const batch::v1::JobStatus& before,
                const batch::v1::Job& job) const {
    const bool suspended = IsConditionTrue(job.status().conditions(), "Suspended");
    if (suspended != IsConditionTrue(before.conditions(), "Suspended")) {
      events_.Normal(ctx, job, suspended ? "Suspended" : "Resumed",
                     suspended ? "Job suspended" : "Job resumed");
    }
    const batch::v1::JobCondition* end = FinalCondition(job);
    if (end == nullptr) return;
    if (end->type() == "Failed") return events_.Warning(ctx, job, end->reason(), end->message());
    if (job.spec().has_completions() && job.status().succeeded() > job.spec().completions()) {
      events_.Warning(ctx, job, "TooManySucceededPods",
                      "Too many succeeded pods running after completion count reached");
    }
    events_.Normal(ctx, job, "Completed", "Job completed");
  }

  const Client client_;
  const Backoff retries_;
  const ObjectCache namespaces_;
  const Synced<batch::v1::Job> jobs_;
  const Dependents<batch::v1::Job, core::v1::Pod> pods_;
  const EventRecorder events_;
  const PodControl control_;
  std::mutex mutex_;
  std::map<ObjectKey, JobMemory> memories_;
};

}  // namespace
}  // namespace controllers

void AddJobController(Manager& manager, const ControllerOptions& options) {
  using controllers::JobRunner;
  const auto runner = std::make_shared<JobRunner>(manager, options.backoff);
  ObjectController controller =
      Controller<batch::v1::Job>("job", options, std::bind_front(&JobRunner::Reconcile, runner))
          .OnGone(std::bind_front(&JobRunner::Forget, runner));
  runner->pods().Trigger(controller);
  controller.triggers.push_back({.kind = KindOf<core::v1::Namespace>(),
                                 .keys = std::bind_front(&JobRunner::JobsEndingWith, runner)});
  manager.Add(std::move(controller));
  controllers::AddStrayPodRelease(manager, runner->pods(), options);
}

}  // namespace keelson
