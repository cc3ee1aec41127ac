// SPDX-License-Identifier: Apache-2.0
//
// The flags that set no option: each is either harmless or refused.
#pragma once

#include "absl/status/status.h"
#include "flags.h"

namespace envtest {

// Takes --feature-gates. A gate may have its default, or be one that no client of the API can see.
absl::Status CheckFeatureGates(Flags& flags);

// Takes --runtime-config, which may ask for what is served and turn off what is not.
absl::Status CheckRuntimeConfig(Flags& flags);

// For the flags that are left when all others are taken.
absl::Status CheckRest(const Flags& flags);

}  // namespace envtest
