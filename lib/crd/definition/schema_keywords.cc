// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "crd/definition/schema_rules.h"

namespace keelson::crd {
namespace {

constexpr std::string_view kListTypeKeyword = "x-kubernetes-list-type";
constexpr std::string_view kMapKeysKeyword = "x-kubernetes-list-map-keys";
constexpr std::string_view kMapTypeKeyword = "x-kubernetes-map-type";
constexpr std::string_view kIsMapKey = "this property is in x-kubernetes-list-map-keys, so it ";
constexpr std::string_view kIfMapList = " if x-kubernetes-list-type is map";
constexpr std::string_view kKeysNeedMap = "must be map if x-kubernetes-list-map-keys is non-empty";
constexpr std::string_view kAtRootWithStatus =
    " at the root of the schema if the status subresource is enabled";
// Each item of a list is looked up by every one of them.
constexpr int kMaxListMapKeys = 64;

void ValidateMapListKeys(const Value& schema, const Field& field) {
  const Value& keys = schema[kMapKeysKeyword];
  const Value& items = schema["items"];
  if (!(field / kMapKeysKeyword)
           .MaxItems(static_cast<int>(keys.as_array().size()), kMaxListMapKeys)) {
    return;
  }
  const Value::Array& required = items["required"].as_array();
  for (const Value& key : keys.as_array()) {
    const Value* property = items["properties"].Find(key.as_string());
    if (items["type"].as_string() == "object") {
      if (property == nullptr) {
        (field / kMapKeysKeyword).Invalid(keys, "entries must all be names of item properties");
      }
      if (std::ranges::count(keys.as_array(), key) > 1) {
        (field / kMapKeysKeyword).Invalid(keys, "must not contain duplicate entries");
      }
    }
    if (property == nullptr) continue;
    const Field at = (field / "items" / "properties").Key(key.as_string());
    if (rules::IsAnyOf((*property)["type"].as_string(), {"array", "object"})) {
      (at / "type")
          .Invalid((*property)["type"],
                   "must be a scalar type if parent array's x-kubernetes-list-type is map");
    }
    if ((*property)["default"].is_null() && std::ranges::count(required, key) == 0) {
      (at / "default").Required(Cat(kIsMapKey, "must have a default or be a required property"));
    }
    if ((*property)["nullable"].as_bool()) {
      (at / "nullable").Forbidden(Cat(kIsMapKey, "cannot be nullable"));
    }
  }
}

void ValidateMapList(const Value& schema, const Field& field) {
  const Value& items = schema["items"];
  if (!UsesKeyword(schema, kMapKeysKeyword)) {
    (field / kMapKeysKeyword).Required(Cat("must not be empty", kIfMapList));
  }
  if (items.is_null()) {
    (field / "items").Required(Cat("must have a schema", kIfMapList));
  } else if (!items.is_map()) {
    (field / "items").Invalid(items, Cat("must only have a single schema", kIfMapList));
  } else if (items["type"].as_string() != "object") {
    (field / "items" / "type")
        .Invalid(items["type"], "must be object if parent array's x-kubernetes-list-type is map");
  }
  ValidateMapListKeys(schema, field);
}

void ValidateSetItems(const Value& items, const Field& field) {
  const std::string& type = items["type"].as_string();
  const std::string_view keyword = type == "array" ? kListTypeKeyword : kMapTypeKeyword;
  const bool merges = type == "object" || (type == "array" && items.Find(keyword) != nullptr);
  if (merges && items[keyword].as_string() != "atomic") {
    (field / keyword)
        .Invalid(items[keyword],
                 "must be atomic as item of a list with x-kubernetes-list-type=set");
  }
}

void ValidateMergeKeywords(const Value& schema, const Field& field) {
  if (const Value* map_type = schema.Find(kMapTypeKeyword)) {
    RequireSchemaType(schema, "object", "if x-kubernetes-map-type is specified", field);
    (field / kMapTypeKeyword).OneOf(map_type->as_string(), {"atomic", "granular"});
  }
  const Value* list_type = schema.Find(kListTypeKeyword);
  if (list_type == nullptr) {
    if (UsesKeyword(schema, kMapKeysKeyword)) (field / kListTypeKeyword).Required(kKeysNeedMap);
    return;
  }
  const std::string& name = list_type->as_string();
  RequireSchemaType(schema, "array", "if x-kubernetes-list-type is specified", field);
  (field / kListTypeKeyword).OneOf(name, {"atomic", "set", "map"});
  if (name != "map" && UsesKeyword(schema, kMapKeysKeyword)) {
    (field / kListTypeKeyword).Invalid(name, kKeysNeedMap);
  }
  if (name == "set") ValidateSetItems(schema["items"], field / "items");
  if (name == "map") ValidateMapList(schema, field);
  if (rules::IsAnyOf(name, {"set", "map"}) && schema["items"]["nullable"].as_bool()) {
    (field / "items" / "nullable")
        .Forbidden(Cat("cannot be nullable when x-kubernetes-list-type is ", name));
  }
}

class KeywordChecker {
 public:
  struct Place {
    bool is_root = false;
    bool in_identity = false;  // In the apiVersion, kind or metadata of a resource.
    std::string no_defaults;   // Where a default "must not be set", if it must not.
  };

  bool has_structure() const { return has_structure_; }

  void Check(const Value& schema, const Place& place, const Field& field) {
    if (!schema.is_map()) return;
    CheckSupported(schema, field);
    CheckOwn(schema, place, field);
    ValidateMergeKeywords(schema, field);
    CheckChildren(schema, place, field);
  }

 private:
  void CheckSupported(const Value& schema, const Field& field) {
    for (const char* keyword :
         {"id", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies"}) {
      if (schema.Find(keyword) == nullptr) continue;
      (field / keyword).Forbidden(Cat(keyword, " is not supported"));
      has_structure_ = false;
    }
    if (UsesKeyword(schema, "$schema")) has_structure_ = false;
    if (!schema["items"].as_array().empty()) {
      (field / "items").Forbidden("items must be a schema object and not an array");
      has_structure_ = false;
    }
    if (schema["x-kubernetes-preserve-unknown-fields"] == Value(false)) {
      (field / "x-kubernetes-preserve-unknown-fields").Invalid(false, "must be true or undefined");
      has_structure_ = false;
    }
  }

  static void CheckOwn(const Value& schema, const Place& place, const Field& field) {
    const std::string& type = schema["type"].as_string();
    if (type == "null") {
      (field / "type").Forbidden("type cannot be set to null, use nullable as an alternative");
    }
    if (!type.empty()) {
      (field / "type").OneOf(type, {"array", "boolean", "integer", "number", "object", "string"});
    }
    if (schema["uniqueItems"].as_bool()) {
      (field / "uniqueItems")
          .Forbidden("uniqueItems cannot be set to true; use x-kubernetes-list-type: set");
    }
    const Value* other = schema.Find("additionalProperties");
    if (other != nullptr && !other->as_bool() && UsesKeyword(schema, "properties")) {
      (field / "additionalProperties")
          .Forbidden("additionalProperties and properties are mutual exclusive");
    }
    if (!place.no_defaults.empty() && !schema["default"].is_null()) {
      (field / "default").Forbidden(Cat("must not be set ", place.no_defaults));
    }
    if (place.in_identity && schema["x-kubernetes-embedded-resource"].as_bool()) {
      (field / "x-kubernetes-embedded-resource")
          .Forbidden("must not be used inside of resource meta");
    }
  }

  void CheckChildren(const Value& schema, const Place& place, const Field& field) {
    const Place below{.in_identity = place.in_identity, .no_defaults = place.no_defaults};
    const bool is_resource = place.is_root || schema["x-kubernetes-embedded-resource"].as_bool();
    for (const auto& [name, property] : schema["properties"].as_map()) {
      Place inner = below;
      if (is_resource && rules::IsAnyOf(name, {"apiVersion", "kind", "metadata"})) {
        inner.in_identity = true;
        if (place.is_root) inner.no_defaults = Cat("in top-level ", name);
      }
      Check(property, inner, (field / "properties").Key(name));
    }
    Place entries{.in_identity = place.in_identity};
    if (place.in_identity) {
      entries.no_defaults = "inside additionalProperties applying to object metadata";
    }
    Check(schema["additionalProperties"], entries, field / "additionalProperties");
    for (const char* keyword : {"items", "not"}) Check(schema[keyword], below, field / keyword);
    for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
      std::size_t index = 0;
      for (const Value& branch : schema[keyword].as_array()) {
        Check(branch, below, field / keyword / index++);
      }
    }
  }

  bool has_structure_ = true;
};

// The status is validated apart from the rest, so no rule at the root may tie the two together.
void ValidateRootWithStatus(const Value& root, const Field& field) {
  for (const auto& [keyword, value] : root.as_map()) {
    if (keyword == "type" && value.as_string() != "object") {
      (field / "type")
          .Invalid(value, Cat(R"(only "object" is allowed as the type)", kAtRootWithStatus));
      return;
    }
    if (!rules::IsAnyOf(keyword, {"description",
                                  "type",
                                  "format",
                                  "title",
                                  "maximum",
                                  "exclusiveMaximum",
                                  "minimum",
                                  "exclusiveMinimum",
                                  "maxLength",
                                  "minLength",
                                  "pattern",
                                  "maxItems",
                                  "minItems",
                                  "uniqueItems",
                                  "multipleOf",
                                  "required",
                                  "items",
                                  "properties",
                                  "externalDocs",
                                  "example",
                                  "x-kubernetes-preserve-unknown-fields",
                                  "x-kubernetes-validations"})) {
      field.Invalid(keyword, Cat("only some fields are allowed", kAtRootWithStatus));
      return;
    }
  }
}

}  // namespace

bool UsesKeyword(const Value& schema, std::string_view keyword) {
  const Value& value = schema[keyword];
  return value.as_bool() || value.is_number() || !value.as_string().empty() ||
         !value.as_array().empty() || !value.as_map().empty();
}

void RequireSchemaType(const Value& schema, std::string_view wanted, std::string_view why,
                       const Field& field) {
  const std::string& type = schema["type"].as_string();
  if (type == wanted) return;
  const std::string detail = Cat("must be ", wanted, " ", why);
  if ((field / "type").Present(type, detail)) (field / "type").Invalid(type, detail);
}

bool ValidateSchemaKeywords(const Value& root, bool has_status, const Field& field) {
  const std::size_t errors_before = field.errors().size();
  if (has_status) ValidateRootWithStatus(root, field);
  if (root["nullable"].as_bool())
    (field / "nullable").Forbidden("nullable cannot be true at the root");
  KeywordChecker checker;
  checker.Check(root, {.is_root = true}, field);
  if (!checker.has_structure() && field.errors().size() == errors_before) {
    field.Invalid("", "OpenAPIV3Schema 'schema' is not supported");
  }
  return checker.has_structure();
}

}  // namespace keelson::crd
