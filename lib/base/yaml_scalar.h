// SPDX-License-Identifier: Apache-2.0
//
// What a YAML scalar means to Kubernetes: YAML 1.1, less base 60 and timestamps, and with "0o".
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"

namespace keelson {

// The value of a scalar with no quotes and no tag. ".inf" and ".nan" give doubles that JSON cannot
// hold.
Value ResolvePlainScalar(std::string_view text);

// The value of a scalar with a tag such as "tag:yaml.org,2002:int". An unknown tag gives a string.
//
// InvalidArgument: the text is not of that type.
absl::StatusOr<Value> ResolveTaggedScalar(std::string_view text, std::string_view tag);

// The JSON key that a string, boolean or number turns into.
std::string ScalarAsKey(const Value& scalar);

// Whether this reader, or another of YAML 1.1, could take the bare text for something else.
bool IsAmbiguousScalar(std::string_view text);

}  // namespace keelson
