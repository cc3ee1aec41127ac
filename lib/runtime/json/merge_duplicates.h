// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson::runtime {

// As ParseJson, but as Go reads into a struct: objects under one key are merged, and any other
// value replaces what came before.
absl::StatusOr<Value> ParseJsonMergingDuplicates(std::string_view text);

}  // namespace keelson::runtime
