// SPDX-License-Identifier: Apache-2.0
//
// The controller of PodDisruptionBudgets.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

void AddDisruptionController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
