// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/runtime/scheme.h"

namespace keelson {

// Every built-in kind, with the preferred version of each group first. Add kinds of your own with
// `Scheme::Builder(BuiltinScheme())`.
//
// Built by the first call and immutable, so later calls cost nothing. Thread-safe.
const Scheme& BuiltinScheme();

}  // namespace keelson
