// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// The start of a JSON value.
struct JsonToken {
  enum class Type { kNull, kBool, kNumber, kString, kArray, kMap };

  Type type;
  std::string_view text;  // Of a bool, a number or a string.
};

// The JSON type that the field's own shape or scalar type calls for. An object, for any message.
JsonToken::Type JsonTypeOf(const FieldPlan& field);

// Appends one element of a field that is no message. Null is zero.
//
// BadRequest: mistyped or out of range.
absl::Status AppendScalarField(std::string& out, const FieldPlan& field, const JsonToken& token);

// "cannot unmarshal string into int32".
absl::Status MistypedError(const JsonToken& token, std::string_view wanted);

}  // namespace keelson::runtime
