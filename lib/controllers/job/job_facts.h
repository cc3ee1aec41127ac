// SPDX-License-Identifier: Apache-2.0
//
// What the fields of a Job and of its pods mean, as pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "controllers/common/pods.h"
#include "keelson/api/batch/v1/types.pb.h"

namespace keelson::controllers {

inline constexpr char kJobTracking[] = "batch.kubernetes.io/job-tracking";
// Both a label and an annotation.
inline constexpr char kCompletionIndex[] = "batch.kubernetes.io/job-completion-index";

// Its Complete or Failed condition. Null until it has finished.
const batch::v1::JobCondition* FinalCondition(const batch::v1::Job& job);
bool IsManagedElsewhere(const batch::v1::Job& job);
inline bool IsIndexedJob(const batch::v1::Job& job) {
  return job.spec().completion_mode() == "Indexed";
}
// Whether a terminating pod keeps its place until it has ended, or else is taken for failed.
bool AwaitsPodsEnd(const batch::v1::Job& job);

bool IsTrackedPod(const ObjectMeta& pod);
// Nothing unless it is one that the Job has now.
std::optional<std::int32_t> CompletionIndexOf(const batch::v1::Job& job, const core::v1::Pod& pod);
bool IsFailureFor(const batch::v1::Job& job, const core::v1::Pod& pod);
// As near as its status tells.
absl::Time PodEndTime(const core::v1::Pod& pod);

// What a Job's podFailurePolicy makes of a pod's failure.
struct FailureRuling {
  std::string action = "Count";
  std::string why;

  bool counts() const { return action != "Ignore"; }
};
FailureRuling RuleOnFailure(const batch::v1::Job& job, const core::v1::Pod& pod);

// How often its index had failed before a pod was made, under backoffLimitPerIndex.
struct IndexFailures {
  static IndexFailures Before(const core::v1::Pod& pod);
  void Annotate(ObjectMeta& pod) const;
  std::int64_t total() const { return counted + ignored; }

  std::int64_t counted = 0;
  std::int64_t ignored = 0;
};

// From the last of that many failures in a row, which is at least one, to the next pod.
absl::Duration JobBackoff(std::int64_t failures);

}  // namespace keelson::controllers
