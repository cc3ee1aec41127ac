// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "controllers/daemon_set/daemon_plan.h"

namespace keelson::controllers {

// Whether a node's new pod is started before its old one goes.
bool DaemonsSurge(const apps::v1::DaemonSet& set);

// Adds the next step of a rolling update to `plan`. It takes the nodes in order of name.
void PlanDaemonRollout(const DaemonState& state, DaemonPlan& plan);

}  // namespace keelson::controllers
