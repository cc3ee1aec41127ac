// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/scheme.h"

namespace keelson::rules {

void AddCrdDefaults(Scheme::Builder& builder);

}  // namespace keelson::rules
