// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/synced.h"
#include "controllers/job/job_facts.h"
#include "keelson/controllers/jobs.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace controllers {
namespace {

// InfiniteFuture for a Job that is to stay, or does not say when it finished.
absl::Time JobExpiry(const batch::v1::Job& job) {
  const batch::v1::JobCondition* end = FinalCondition(job);
  if (end == nullptr || IsUnset(end->last_transition_time()) ||
      !job.spec().has_ttl_seconds_after_finished() || job.metadata().has_deletion_timestamp()) {
    return absl::InfiniteFuture();
  }
  return ToTime(end->last_transition_time()) +
         absl::Seconds(job.spec().ttl_seconds_after_finished());
}

}  // namespace
}  // namespace controllers

void AddTtlAfterFinishedController(Manager& manager, const ControllerOptions& options) {
  const auto expire = [jobs = controllers::Synced<batch::v1::Job>(manager),
                       clock = manager.client().options().clock](
                          const Context& ctx, const batch::v1::Job& job) -> absl::StatusOr<Next> {
    const absl::Duration left = controllers::JobExpiry(job) - clock->Now();
    if (left > absl::ZeroDuration()) return Next::After(left);
    // Only as it was read: its time may just have been extended.
    return controllers::UnlessOvertaken(
        jobs.Delete(ctx, job,
                    {.propagation = DeleteOptions::Propagation::kForeground,
                     .resource_version = job.metadata().resource_version()}));
  };
  manager.Add(Controller<batch::v1::Job>("ttl-after-finished", options, expire));
}

}  // namespace keelson
