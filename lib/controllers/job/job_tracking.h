// SPDX-License-Identifier: Apache-2.0
//
// Taking the tracking finalizer off pods.
#pragma once

#include "controllers/common/pods.h"
#include "controllers/common/synced.h"

namespace keelson::controllers {

// Passes over a pod that has gone, or has another controller by now. One that fails holds up no
// other.
absl::Status ReleaseJobPods(const Context& ctx, const Synced<core::v1::Pod>& all, const Pods& pods);

// Adds the controller that does so for pods which no Job will count: theirs has gone, has
// finished, or has let them go.
void AddStrayPodRelease(Manager& manager, const Synced<core::v1::Pod>& pods,
                        const ControllerOptions& options);

}  // namespace keelson::controllers
