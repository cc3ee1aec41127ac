// SPDX-License-Identifier: Apache-2.0
//
// The pods that a Job calls for, as pure functions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "controllers/job/job_tally.h"

namespace keelson::controllers {

// A Job's failures since its last success. No status has them, and their pods may have gone.
class FailureStreak {
 public:
  // Takes in the pods that have newly ended, or with `all`, those too that are counted already. It
  // may be shown a pod many times.
  void Note(const JobTally& tally, bool all);
  // When a pod may next be made.
  absl::Time RetryTime() const;

 private:
  std::map<std::string, absl::Time> ends_;  // By uid.
};

struct JobPodPlan {
  // To be deleted, and not counted as failures.
  Pods surplus;
  std::vector<core::v1::Pod> missing;
  // When a pod that is held back may be made.
  absl::Time wake = absl::InfiniteFuture();
};

// For a Job with no verdict.
JobPodPlan PlanJobPods(const JobTally& tally, const FailureStreak& streak);

}  // namespace keelson::controllers
