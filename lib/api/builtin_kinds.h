// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/scheme.h"

namespace keelson {

// In the order of preference. In a file of its own because it includes every generated header.
void AddBuiltinKinds(Scheme::Builder& builder);

}  // namespace keelson
