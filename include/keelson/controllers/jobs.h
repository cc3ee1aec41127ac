// SPDX-License-Identifier: Apache-2.0
//
// The controllers of Jobs and CronJobs. Their times are on the client's clock. No call blocks.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

// Runs each Job's pods until it is complete or has failed, by all of its policies. It leaves a Job
// alone whose `managedBy` names another controller.
//
// A pod has the finalizer `batch.kubernetes.io/job-tracking` until the Job's status has it, so each
// counts once, also across a crash. It loses that too when its Job goes or lets it go.
//
// A failed pod is replaced after 10 seconds, and that doubles with each failure in a row, up to 10
// minutes. Nothing else waits for the clock.
//
// It uses the Manager's caches of Jobs, Pods and Namespaces.
void AddJobController(Manager& manager, const ControllerOptions& options = {});

// Starts a Job at each time of a CronJob's schedule, which is in UTC unless it names a zone, and
// deletes the finished ones beyond its history limits. Of several times that were missed, as when
// the clock jumps, only the last is made up for.
//
// It uses the Manager's caches of CronJobs and Jobs.
void AddCronJobController(Manager& manager, const ControllerOptions& options = {});

// Deletes a Job, in the foreground, once it has been finished for its `ttlSecondsAfterFinished`.
//
// It uses the Manager's cache of Jobs.
void AddTtlAfterFinishedController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
