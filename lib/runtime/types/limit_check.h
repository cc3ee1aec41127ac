// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "runtime/types/plan.h"

namespace keelson::runtime {

// Why the limits in a field's Check do not suit it, or could never be met. Empty if they are sound.
std::string FaultOfLimits(const api::Check& check, const FieldPlan& field);

}  // namespace keelson::runtime
