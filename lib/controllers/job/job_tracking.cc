// SPDX-License-Identifier: Apache-2.0
#include "controllers/job/job_tracking.h"

#include <functional>
#include <memory>

#include "controllers/common/dependents.h"
#include "controllers/job/job_facts.h"
#include "keelson/controller/owner.h"

namespace keelson::controllers {
namespace {

std::string ControllersUid(const ObjectMeta& pod) {
  const meta::v1::OwnerReference* owner = ControllerOf(pod);
  return owner != nullptr ? owner->uid() : "";
}

absl::Status ReleaseJobPod(const Context& ctx, const Synced<core::v1::Pod>& all,
                           const core::v1::Pod& pod) {
  const auto release = [&](ObjectMeta& metadata) {
    if (ControllersUid(metadata) == ControllersUid(pod.metadata())) {
      DropFinalizer(metadata, kJobTracking);
    }
  };
  const absl::Status released = all.EditMetadata(ctx, pod, release).status();
  return IsNotFound(released) ? absl::OkStatus() : released;
}

std::vector<std::string> TrackingJobUid(const Object& pod) {
  if (!IsTrackedPod(pod.metadata())) return {};
  return {ControllersUid(pod.metadata())};
}

bool PodTrackingChanged(const Object& before, const Object& after) {
  return IsTrackedPod(after.metadata()) && TrackingJobUid(before) != TrackingJobUid(after);
}

bool JobFinishChanged(const Object& before, const Object& after) {
  return (FinalCondition(before.As<batch::v1::Job>()) == nullptr) !=
         (FinalCondition(after.As<batch::v1::Job>()) == nullptr);
}

class StrayPodRelease {
 public:
  StrayPodRelease(Manager& manager, Synced<core::v1::Pod> pods)
      : client_(manager.client()),
        jobs_(manager.GetCache<batch::v1::Job>()),
        pods_(std::move(pods)),
        tracked_(pods_.untyped().cache().AddIndex(TrackingJobUid)) {}

  absl::StatusOr<Next> Reconcile(const Context& ctx, const core::v1::Pod& pod) const {
    if (!IsTrackedPod(pod.metadata())) return Next::OnChange();
    KEELSON_ASSIGN_OR_RETURN(const bool stray, IsStray(ctx, pod.metadata()));
    return stray ? UnlessOvertaken(ReleaseJobPod(ctx, pods_, pod)) : Next::OnChange();
  }

  std::vector<ObjectKey> TrackedBy(const Object& job) const {
    std::vector<ObjectKey> keys;
    for (const auto& pod : tracked_.Find(job.metadata().uid()).value_or(SharedList<Object>())) {
      keys.push_back(KeyOf(pod->metadata()));
    }
    return keys;
  }

 private:
  // The controllers of other kinds may use the same finalizer.
  absl::StatusOr<bool> IsStray(const Context& ctx, const ObjectMeta& pod) const {
    const meta::v1::OwnerReference* owner = ControllerOf(pod);
    if (owner == nullptr) return true;
    if (owner->kind() != "Job" || owner->api_version() != "batch/v1") return false;
    const auto is_done = [](const batch::v1::Job& job) {
      return FinalCondition(job) != nullptr && !IsManagedElsewhere(job);
    };
    const auto cached = jobs_.Get({pod.namespace_(), owner->name()});
    if (cached.ok() && (*cached)->metadata().uid() == owner->uid()) return is_done(**cached);
    // The pod may be news before its Job is.
    const auto job = Api<batch::v1::Job>(client_, pod.namespace_()).Get(ctx, owner->name());
    if (IsNotFound(job.status())) return true;
    if (!job.ok()) return job.status();
    return job->metadata().uid() != owner->uid() || is_done(*job);
  }

  const Client client_;
  const Cache<batch::v1::Job> jobs_;
  const Synced<core::v1::Pod> pods_;
  const ObjectIndex tracked_;
};

}  // namespace

absl::Status ReleaseJobPods(const Context& ctx, const Synced<core::v1::Pod>& all,
                            const Pods& pods) {
  absl::Status result;
  for (const auto& pod : pods) result.Update(ReleaseJobPod(ctx, all, *pod));
  return result;
}

void AddStrayPodRelease(Manager& manager, const Synced<core::v1::Pod>& pods,
                        const ControllerOptions& options) {
  const auto self = std::make_shared<StrayPodRelease>(manager, pods);
  ObjectController controller = Controller<core::v1::Pod>(
      "job-tracking", options, std::bind_front(&StrayPodRelease::Reconcile, self));
  controller.when.emplace_back(PodTrackingChanged);
  controller.triggers.push_back({.kind = KindOf<batch::v1::Job>(),
                                 .keys = std::bind_front(&StrayPodRelease::TrackedBy, self),
                                 .when = JobFinishChanged});
  manager.Add(std::move(controller));
}

}  // namespace keelson::controllers
