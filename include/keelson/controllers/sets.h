// SPDX-License-Identifier: Apache-2.0
//
// The controllers of StatefulSets and DaemonSets.
#pragma once

#include "keelson/controller/manager.h"

namespace keelson {

void AddStatefulSetController(Manager& manager, const ControllerOptions& options = {});

void AddDaemonSetController(Manager& manager, const ControllerOptions& options = {});

}  // namespace keelson
