// SPDX-License-Identifier: Apache-2.0
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "base/strings.h"
#include "controllers/common/dependents.h"
#include "controllers/cron_job/cron_plan.h"
#include "controllers/job/job_facts.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/controllers/jobs.h"

namespace keelson {
namespace controllers {
namespace {

// A CronJob does not care how a Job gets on.
bool CronRunChanged(const Object& before, const Object& after) {
  const auto owner = [](const Object& job) {
    const meta::v1::OwnerReference* found = ControllerOf(job.metadata());
    return found != nullptr ? found->uid() : "";
  };
  return FinalCondition(before.As<batch::v1::Job>()) != nullptr ||
         FinalCondition(after.As<batch::v1::Job>()) != nullptr || owner(before) != owner(after);
}

class CronRunner {
 public:
  explicit CronRunner(Manager& manager)
      : client_(manager.client()),
        crons_(manager),
        jobs_(manager),
        events_(client_, "cronjob-controller") {}

  absl::StatusOr<Next> Reconcile(const Context& ctx, const batch::v1::CronJob& cron) {
    const absl::Time now = client_.options().clock->Now();
    KEELSON_ASSIGN_OR_RETURN(const SharedList<batch::v1::Job> jobs, JobsOf(ctx, cron));
    CronPlan plan = PlanCronJob(cron, jobs, now);
    Tell(ctx, cron, plan.notices);
    absl::Status result = plan.start ? Start(ctx, cron, plan) : absl::OkStatus();
    const absl::Status written = crons_.SetStatus(ctx, cron, std::move(plan.status));
    if (!written.ok()) return UnlessOvertaken(written, plan.wake - now);
    // Only now, when the status has all that they had to tell.
    for (const auto& job : plan.expired) result.Update(Delete(ctx, cron, *job));
    // A retry's growing pause must not outlast the next time.
    if (!result.ok() && !IsOvertaken(result) && plan.wake != absl::InfiniteFuture()) {
      return NotYet(ToStd(result.message()), std::min(plan.wake - now, absl::Seconds(10)));
    }
    return UnlessOvertaken(result, plan.wake - now);
  }

  absl::Status Forget(const Context& /*ctx*/, const ObjectKey& cron) {
    const std::lock_guard lock(mutex_);
    told_.erase(cron);
    return absl::OkStatus();
  }

 private:
  // An active Job is missing only if the server says so.
  absl::StatusOr<SharedList<batch::v1::Job>> JobsOf(const Context& ctx,
                                                    const batch::v1::CronJob& cron) const {
    KEELSON_ASSIGN_OR_RETURN(SharedList<batch::v1::Job> jobs, jobs_.Of(cron));
    std::set<std::string> cached;
    for (const auto& job : jobs) cached.insert(job->metadata().uid());
    const Api<batch::v1::Job> api(client_, cron.metadata().namespace_());
    for (const core::v1::ObjectReference& active : cron.status().active()) {
      if (cached.contains(active.uid()) || active.name().empty()) continue;
      absl::StatusOr<batch::v1::Job> job = api.Get(ctx, active.name());
      if (!job.ok() && !IsNotFound(job.status())) return job.status();
      if (job.ok() && job->metadata().uid() == active.uid()) {
        jobs.push_back(std::make_shared<batch::v1::Job>(*std::move(job)));
      }
    }
    return jobs;
  }

  // Those that the last turn did not have.
  void Tell(const Context& ctx, const batch::v1::CronJob& cron,
            const std::vector<CronNotice>& notices) {
    const auto key = [&](const CronNotice& notice) {
      return cron.metadata().uid() + notice.message;
    };
    std::set<std::string> told;
    for (const CronNotice& notice : notices) told.insert(key(notice));
    {
      const std::lock_guard lock(mutex_);
      told.swap(told_[KeyOf(cron.metadata())]);
    }
    for (const CronNotice& notice : notices) {
      if (told.contains(key(notice))) continue;
      events_.Record(ctx, GvkOf(cron), cron.metadata(),
                     {notice.type, notice.reason, notice.message});
    }
  }

  absl::Status Start(const Context& ctx, const batch::v1::CronJob& cron, CronPlan& plan) const {
    for (const auto& job : plan.replaced) KEELSON_RETURN_IF_ERROR(Delete(ctx, cron, *job));
    if (!plan.replaced.empty()) plan.status.clear_active();
    const absl::StatusOr<batch::v1::Job> job = jobs_.Create(ctx, *std::move(plan.start));
    if (job.ok()) {
      RecordCronRun(job->metadata(), plan.scheduled, plan.status);
      events_.Normal(ctx, cron, "SuccessfulCreate", "Created job " + job->metadata().name());
    } else if (!ctx.done() && !IsNamespaceTerminating(job.status())) {
      events_.Warning(ctx, cron, "FailedCreate",
                      Cat("Error creating job: ", job.status().message()));
    }
    return job.status();
  }

  absl::Status Delete(const Context& ctx, const batch::v1::CronJob& cron,
                      const batch::v1::Job& job) const {
    absl::Status result =
        jobs_.Delete(ctx, job, {.propagation = DeleteOptions::Propagation::kBackground});
    if (result.ok()) {
      events_.Normal(ctx, cron, "SuccessfulDelete", "Deleted job " + job.metadata().name());
    } else if (!ctx.done()) {
      events_.Warning(ctx, cron, "FailedDelete", Cat("Error deleting job: ", result.message()));
    }
    return result;
  }

  const Client client_;
  const Synced<batch::v1::CronJob> crons_;
  const Dependents<batch::v1::CronJob, batch::v1::Job> jobs_;
  const EventRecorder events_;
  std::mutex mutex_;
  std::map<ObjectKey, std::set<std::string>> told_;
};

}  // namespace
}  // namespace controllers

void AddCronJobController(Manager& manager, const ControllerOptions& options) {
  using controllers::CronRunner;
  const auto runner = std::make_shared<CronRunner>(manager);
  ObjectController controller =
      Controller<batch::v1::CronJob>("cronjob", options,
                                     std::bind_front(&CronRunner::Reconcile, runner))
          .OnGone(std::bind_front(&CronRunner::Forget, runner));
  controller.Owns(KindOf<batch::v1::Job>(), controllers::CronRunChanged);
  manager.Add(std::move(controller));
}

}  // namespace keelson
