// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson {

// The deepest nesting that the JSON and YAML readers accept.
inline constexpr int kMaxNestingDepth = 256;

struct ParseOptions {
  // Of a key given twice, the last value stays. When this is set, it receives the path of each
  // such key, such as "spec.containers[0].name".
  std::vector<std::string>* duplicates = nullptr;
};

// Reads exactly one JSON value.
//
// InvalidArgument: malformed or nested too deeply; the message gives the line and column.
absl::StatusOr<Value> ParseJson(std::string_view text, const ParseOptions& options = {});

// Compact JSON, or with `indent` spaces per level.
std::string ToJson(const Value& value, int indent = 0);

}  // namespace keelson
