// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "controllers/job/index_set.h"
#include "controllers/job/job_facts.h"

namespace keelson::controllers {

// How a Job is going to end, once its pods have.
struct JobVerdict {
  bool success = false;
  std::string reason;
  std::string message;
};

// Where a Job stands, by its status and by what its pods add to that. The Job must outlive it.
struct JobTally {
  JobTally(const batch::v1::Job& of, Pods owned, absl::Time at);

  // Whether the pod's end is yet to be put in the status, and belongs there.
  bool IsUnrecorded(const core::v1::Pod& pod) const;

  const batch::v1::Job& job;
  Pods pods;
  absl::Time now;

  Pods active;
  Pods terminating;
  std::set<std::string> uncounted;  // The uids that the status lists.
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  IndexSet completed_indexes;
  IndexSet failed_indexes;
  // Under backoffLimitPerIndex, the last pod of each index that waits for another try. Only that
  // pod knows how many there have been, so it is kept until its successor does.
  std::map<std::int32_t, const core::v1::Pod*> to_retry;

  absl::Time start;  // InfinitePast if it has never run.
  absl::Time deadline = absl::InfiniteFuture();
  std::optional<JobVerdict> verdict;
};

}  // namespace keelson::controllers
