// SPDX-License-Identifier: Apache-2.0
//
// What a CronJob calls for, as a pure function.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

// An event.
struct CronNotice {
  std::string type;
  std::string reason;
  std::string message;
};

struct CronPlan {
  // As it is if no Job is deleted or started.
  batch::v1::CronJobStatus status;
  // The Job that is due, for what time, and those that it replaces.
  std::optional<batch::v1::Job> start;
  absl::Time scheduled;
  SharedList<batch::v1::Job> replaced;
  // Beyond the history limits, the oldest first.
  SharedList<batch::v1::Job> expired;
  // The same come again for as long as their cause lasts.
  std::vector<CronNotice> notices;
  absl::Time wake = absl::InfiniteFuture();
};

// `jobs` are those that it controls, and any other that its status calls active.
CronPlan PlanCronJob(const batch::v1::CronJob& cron, const SharedList<batch::v1::Job>& jobs,
                     absl::Time now);

void RecordCronRun(const ObjectMeta& job, absl::Time scheduled, batch::v1::CronJobStatus& status);

}  // namespace keelson::controllers
