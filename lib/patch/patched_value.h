// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/statusor.h"
#include "keelson/patch/patch.h"

namespace keelson::patch {

// Patch, up to the point where the result is decoded.
absl::StatusOr<Value> PatchedValue(const Object& object, PatchType type, const Value& patch);

}  // namespace keelson::patch
