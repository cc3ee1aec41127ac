// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/scheme.h"

namespace keelson::rules {

// The defaults of the groups that are stored without being validated: admissionregistration,
// flowcontrol and resource.
void AddUncheckedKindDefaults(Scheme::Builder& builder);

}  // namespace keelson::rules
