// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/scheme.h"

namespace keelson::rules {

// The defaults of the kinds that run pods, and the autoscaler's defaults and conversions.
void AddWorkloadHooks(Scheme::Builder& builder);

}  // namespace keelson::rules
