// SPDX-License-Identifier: Apache-2.0
//
// A Job's next status, as a pure function.
//
// A pod that has ended is counted in three writes, so that a crash after any of them does no harm:
// its uid is listed in `uncountedTerminatedPods`; it loses its finalizer; and the uid gives way to
// one more in the counter. An index that has succeeded needs no list, being named in the status.
#pragma once

#include "controllers/job/job_tally.h"

namespace keelson::controllers {

struct JobReport {
  batch::v1::JobStatus status;
  // The pods that lose their finalizer, once that status is stored.
  Pods recorded;
};

// `leaving`: the Job or its namespace is being deleted, so no pod is to be held.
JobReport ReportOnJob(const JobTally& tally, bool leaving);

}  // namespace keelson::controllers
