// SPDX-License-Identifier: Apache-2.0
//
// What to use when no version is asked for. All of it is immutable, thread-safe, and lives as long
// as the process.
#pragma once

#include <string_view>

#include "keelson/runtime/codec.h"
#include "keelson/runtime/rest_mapper.h"
#include "keelson/runtime/scheme.h"
#include "keelson/runtime/versioner.h"

namespace keelson::latest {

// The version of the core group that clients and storage use.
inline constexpr std::string_view kVersion = "v1";

// BuiltinScheme().
const Scheme& scheme();

// Writes each group's preferred version. Applies no defaults, and refuses unknown kinds.
const Codec& codec();

const RestMapper& mapper();

const Versioner& versioner();

}  // namespace keelson::latest
