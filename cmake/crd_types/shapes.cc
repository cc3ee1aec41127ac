// SPDX-License-Identifier: Apache-2.0
#include "crd_types/shapes.h"

#include <initializer_list>

#include "crd_types/structural.h"

namespace keelson::crd_types {
namespace {

// As controller-gen writes it.
constexpr std::string_view kQuantityPattern =
    R"(^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|)"
    R"(([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$)";

bool IsJust(const Value& schema, std::string_view type) {
  return schema["type"].as_string() == type && !schema["nullable"].as_bool() &&
         !schema[kIntOrStringFlag].as_bool() && !schema[kPreserveUnknown].as_bool() &&
         !schema[kEmbeddedResource].as_bool();
}

// Whether it is a closed object of `size` properties, with these required strings among them.
bool IsRecord(const Value& schema, std::size_t size, std::initializer_list<const char*> strings) {
  if (schema["properties"].as_map().size() != size || schema[kPreserveUnknown].as_bool() ||
      schema[kEmbeddedResource].as_bool() || !schema["additionalProperties"].is_null()) {
    return false;
  }
  for (const char* name : strings) {
    if (!IsJust(schema["properties"][name], "string") || !Requires(schema, name)) return false;
  }
  return true;
}

bool IsCondition(const Value& schema) {
  return IsRecord(schema, 6, {"type", "status", "reason", "message", "lastTransitionTime"}) &&
         IsLikeCondition(schema) && IsJust(schema["properties"]["observedGeneration"], "integer");
}

bool IsLabelSelector(const Value& schema) {
  const Value& labels = schema["properties"]["matchLabels"];
  const Value& terms = schema["properties"]["matchExpressions"];
  const Value& values = terms["items"]["properties"]["values"];
  return IsRecord(schema, 2, {}) && schema["required"].as_array().empty() &&
         IsJust(labels, "object") && IsJust(labels["additionalProperties"], "string") &&
         IsJust(terms, "array") && IsRecord(terms["items"], 3, {"key", "operator"}) &&
         !Requires(terms["items"], "values") && IsJust(values, "array") &&
         IsJust(values["items"], "string");
}

}  // namespace

Shape ShapeOf(const Value& schema) {
  const std::string& type = schema["type"].as_string();
  if (schema[kIntOrStringFlag].as_bool()) return Shape::kIntOrString;
  if (type.empty()) return Shape::kAny;
  if (type == "array") return Shape::kList;
  if (type != "object") return Shape::kScalar;
  if (!schema["properties"].as_map().empty()) return Shape::kObject;
  const Value& additional = schema["additionalProperties"];
  if (additional.is_map() || additional.as_bool()) return Shape::kMap;
  return schema[kPreserveUnknown].as_bool() ? Shape::kAny : Shape::kObject;
}

bool Requires(const Value& object, std::string_view property) {
  for (const Value& name : object["required"].as_array()) {
    if (name.as_string() == property) return true;
  }
  return false;
}

std::string_view ReadyTypeOf(const Value& schema) {
  const std::string& type = schema["type"].as_string();
  switch (ShapeOf(schema)) {
    case Shape::kScalar:
      // A server holds an integer to 64 bits, whatever its format says.
      if (type == "integer") return "int64";
      if (type == "number") return "double";
      return type == "boolean" ? "bool" : "string";
    case Shape::kIntOrString:
      return schema["pattern"].as_string() == kQuantityPattern ? "keelson.meta.v1.Quantity"
                                                               : "keelson.meta.v1.IntOrString";
    case Shape::kAny:
      return "keelson.meta.v1.RawExtension";
    case Shape::kObject:
      if (IsCondition(schema)) return "keelson.meta.v1.Condition";
      return IsLabelSelector(schema) ? "keelson.meta.v1.LabelSelector" : "";
    default:
      return "";
  }
}

bool IsLikeCondition(const Value& object) {
  const Value& properties = object["properties"];
  const Value& time = properties["lastTransitionTime"];
  return IsJust(properties["type"], "string") && IsJust(properties["status"], "string") &&
         time["type"] == Value("string") && time["format"] == Value("date-time");
}

}  // namespace keelson::crd_types
