// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include "testing/simulation/run.h"

namespace keelson::testing::simulation {

// A run that fails in the same way with as few of the faults as it can find in 200 tries.
Outcome Shrunk(Outcome failed, const std::function<Outcome(const Recipe&)>& run);

}  // namespace keelson::testing::simulation
