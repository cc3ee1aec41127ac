// SPDX-License-Identifier: Apache-2.0
#include "crd_types/structural.h"

#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::crd_types {
namespace {

absl::Status NotStructural(std::string_view path, std::string_view why) {
  return FaultAt(path, Cat("not structural: ", why));
}

absl::Status CheckKeyword(const Value& schema, const std::string& path, std::string_view keyword,
                          Value::Type wanted) {
  const Value& given = schema[keyword];
  if (given.is_null() || given.type() == wanted) return absl::OkStatus();
  return FaultAt(Cat(path, ".", keyword),
                 Cat("must be of type ", TypeName(wanted), ", not ", TypeName(given.type())));
}

absl::Status CheckKeywords(const Value& schema, const std::string& path) {
  using Type = Value::Type;
  if (!schema.is_map()) return FaultAt(path, "a schema is required");
  for (const char* keyword : {"$ref", "patternProperties", "additionalItems"}) {
    if (!schema[keyword].is_null()) return NotStructural(Cat(path, ".", keyword), "not supported");
  }
  for (const std::string_view flag :
       {kIntOrStringFlag, kPreserveUnknown, kEmbeddedResource, std::string_view("nullable")}) {
    KEELSON_RETURN_IF_ERROR(CheckKeyword(schema, path, flag, Type::kBool));
  }
  for (const char* list : {"required", "allOf", "anyOf", "oneOf"}) {
    KEELSON_RETURN_IF_ERROR(CheckKeyword(schema, path, list, Type::kArray));
  }
  KEELSON_RETURN_IF_ERROR(CheckKeyword(schema, path, "type", Type::kString));
  KEELSON_RETURN_IF_ERROR(CheckKeyword(schema, path, "items", Type::kMap));
  return CheckKeyword(schema, path, "properties", Type::kMap);
}

absl::Status CheckType(const Value& schema, const std::string& path) {
  const std::string& type = schema["type"].as_string();
  if (type != "object" && schema[kEmbeddedResource].as_bool()) {
    return NotStructural(Cat(path, ".type"), Cat("must be object with ", kEmbeddedResource));
  }
  if (type.empty()) {
    if (schema[kIntOrStringFlag].as_bool() || schema[kPreserveUnknown].as_bool()) {
      return absl::OkStatus();
    }
    return NotStructural(Cat(path, ".type"),
                         Cat("required, without ", kIntOrStringFlag, " or ", kPreserveUnknown));
  }
  if (type == "array" && schema["items"].is_null()) {
    return NotStructural(Cat(path, ".items"), "required for an array");
  }
  for (const char* known : {"object", "array", "string", "integer", "number", "boolean"}) {
    if (type == known) return absl::OkStatus();
  }
  return FaultAt(Cat(path, ".type"),
                 Cat(Quote(type), " is not object, array, string, integer, number or boolean"));
}

bool SaysIntOrString(const Value& any_of) {
  return any_of ==
         Value(Value::Array{Value::Map{{"type", "integer"}}, Value::Map{{"type", "string"}}});
}

absl::Status CheckJunctors(const Value& schema, const Value* outside, const std::string& path);

// A schema in allOf, anyOf, oneOf or not may only restrict values. With `outside`, each field that
// it names must be declared there, which Kubernetes demands only of those at the root.
absl::Status CheckRestriction(const Value& schema, const Value* outside, const std::string& path) {
  if (outside != nullptr && outside->is_null()) {
    return NotStructural(path, "must also be declared outside of allOf, anyOf, oneOf and not");
  }
  if (!schema["type"].as_string().empty()) {
    return NotStructural(Cat(path, ".type"), "may not be set in allOf, anyOf, oneOf or not");
  }
  for (const auto& [name, property] : schema["properties"].as_map()) {
    const Value* declared = outside != nullptr ? &(*outside)["properties"][name] : nullptr;
    if (declared != nullptr && (*outside)["additionalProperties"].is_map()) declared = nullptr;
    KEELSON_RETURN_IF_ERROR(
        CheckRestriction(property, declared, Cat(path, ".properties[", name, "]")));
  }
  if (schema["items"].is_map()) {
    KEELSON_RETURN_IF_ERROR(CheckRestriction(
        schema["items"], outside != nullptr ? &(*outside)["items"] : nullptr, Cat(path, ".items")));
  }
  return CheckJunctors(schema, outside, path);
}

absl::Status CheckJunctors(const Value& schema, const Value* outside, const std::string& path) {
  for (const std::string_view junctor : {"allOf", "anyOf", "oneOf"}) {
    if (junctor == "anyOf" && SaysIntOrString(schema[junctor])) continue;
    int index = 0;
    for (const Value& part : schema[junctor].as_array()) {
      KEELSON_RETURN_IF_ERROR(
          CheckRestriction(part, outside, Cat(path, ".", junctor, "[", index++, "]")));
    }
  }
  if (schema["not"].is_null()) return absl::OkStatus();
  return CheckRestriction(schema["not"], outside, Cat(path, ".not"));
}

absl::Status CheckNode(const Value& schema, const std::string& path) {
  KEELSON_RETURN_IF_ERROR(CheckKeywords(schema, path));
  KEELSON_RETURN_IF_ERROR(CheckType(schema, path));
  KEELSON_RETURN_IF_ERROR(CheckJunctors(schema, nullptr, path));
  for (const auto& [name, property] : schema["properties"].as_map()) {
    KEELSON_RETURN_IF_ERROR(CheckNode(property, Cat(path, ".properties[", name, "]")));
  }
  if (schema["items"].is_map()) {
    KEELSON_RETURN_IF_ERROR(CheckNode(schema["items"], Cat(path, ".items")));
  }
  const Value& additional = schema["additionalProperties"];
  if (additional.is_null() || additional.is_bool()) return absl::OkStatus();
  if (!schema["properties"].as_map().empty()) {
    return NotStructural(Cat(path, ".additionalProperties"), "may not be set beside properties");
  }
  return CheckNode(additional, Cat(path, ".additionalProperties"));
}

}  // namespace

absl::Status FaultAt(std::string_view place, std::string_view why) {
  return absl::InvalidArgumentError(Cat(place, ": ", why));
}

absl::Status CheckStructural(const Value& schema, const std::string& path) {
  KEELSON_RETURN_IF_ERROR(CheckNode(schema, path));
  const std::string& type = schema["type"].as_string();
  if (type != "object" && !(type.empty() && schema[kPreserveUnknown].as_bool())) {
    return NotStructural(Cat(path, ".type"), "must be object at the root");
  }
  if (schema["additionalProperties"].is_map()) {
    return NotStructural(Cat(path, ".additionalProperties"), "may not be set at the root");
  }
  return CheckJunctors(schema, &schema, path);
}

}  // namespace keelson::crd_types
