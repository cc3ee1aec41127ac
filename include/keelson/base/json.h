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
  // such key, such as "spec.containers[0].name", up to 100 of them.
  std::vector<std::string>* duplicates = nullptr;
};

// Reads exactly one JSON value. As in Kubernetes, invalid UTF-8 and unpaired surrogates read as
// U+FFFD, and a number with a fraction, an exponent or more than 64 bits is a double.
//
// InvalidArgument: malformed or nested too deeply; the message gives the line and column.
absl::StatusOr<Value> ParseJson(std::string_view text, const ParseOptions& options = {});

// Reads a file of JSON values back to back, in UTF-8 or UTF-16. Unlike a request's body, it may
// hold no broken character.
absl::StatusOr<std::vector<Value>> ParseJsonDocuments(std::string_view bytes,
                                                      const ParseOptions& options = {});

// Compact JSON, or with `indent` spaces per level. A number that is not finite is written as null.
std::string ToJson(const Value& value, int indent = 0);

}  // namespace keelson
