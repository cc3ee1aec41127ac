// SPDX-License-Identifier: Apache-2.0
//
// The controllers of Jobs and CronJobs.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

void AddJobController(Manager& manager, const ControllerOptions& options = {});

void AddCronJobController(Manager& manager, const ControllerOptions& options = {});

void AddTtlAfterFinishedController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
