// SPDX-License-Identifier: Apache-2.0
//
// What a structural schema describes.
#pragma once

#include <string_view>

#include "keelson/base/value.h"

namespace keelson::crd_types {

enum class Shape {
  kScalar,  // A string, an integer, a number or a boolean.
  kIntOrString,
  kAny,  // JSON of which nothing is declared.
  kList,
  kMap,
  kObject,
};

Shape ShapeOf(const Value& schema);

// Whether an object's `required` names the property.
bool Requires(const Value& object, std::string_view property);

// The protobuf type of a kScalar, a kIntOrString or a kAny, or keelson's own message for a kObject.
// Empty for a schema that needs a message to be made.
std::string_view ReadyTypeOf(const Value& schema);

// Whether the object has what SetCondition needs, be it meta.v1.Condition or a project's own.
bool IsLikeCondition(const Value& object);

}  // namespace keelson::crd_types
