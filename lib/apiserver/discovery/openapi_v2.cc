// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/openapi_v2.h"

#include <utility>

#include "base/strings.h"

namespace keelson::apiserver {
namespace {

// Whether kubectl would refuse valid objects, were it told the schema's type and members.
bool IsTooLooseForV2(const Value& schema) {
  return schema["nullable"].as_bool() || schema["x-kubernetes-preserve-unknown-fields"].as_bool() ||
         (schema["type"] == "array" && !schema["items"].is_map());
}

Value V2Schema(Value schema);

void ConvertProperties(Value& schema) {
  Value* properties = schema.Find("properties");
  if (properties == nullptr) return;
  if (Value* required = schema.Find("required")) {
    std::erase_if(required->mutable_array(), [properties](const Value& name) {
      return (*properties)[name.as_string()]["nullable"].as_bool();
    });
    if (required->as_array().empty()) schema.mutable_map().Erase("required");
  }
  for (auto& [name, property] : schema.Find("properties")->mutable_map()) {
    property = V2Schema(std::move(property));
  }
}

Value V2Schema(Value schema) {
  if (!schema.is_map()) return schema;
  Value::Map& members = schema.mutable_map();
  const Value::Array& all_of = schema["allOf"].as_array();
  const std::string reference = (all_of.empty() ? schema : all_of.front())["$ref"].as_string();
  if (!reference.empty()) {
    members["$ref"] = Cat("#/definitions/", reference.substr(reference.rfind('/') + 1));
  }
  // A quantity, or an integer or a string. kubectl takes a number wherever a string may be.
  for (const Value& choice : schema["oneOf"].as_array()) {
    if (choice["type"] != "string") continue;
    members["type"] = "string";
    break;
  }
  if (IsTooLooseForV2(schema)) {
    const bool is_kind = members.Find("x-kubernetes-group-version-kind") != nullptr;
    members.Erase(is_kind ? "x-kubernetes-preserve-unknown-fields" : "type");
    members.Erase("items");
    members.Erase("properties");
    if (schema["x-kubernetes-embedded-resource"].as_bool()) members.Erase("required");
  }
  for (const char* key : {"allOf", "anyOf", "default", "not", "nullable", "oneOf"}) {
    members.Erase(key);
  }
  ConvertProperties(schema);
  for (const char* key : {"additionalProperties", "items"}) {
    if (Value* inner = members.Find(key)) *inner = V2Schema(std::move(*inner));
  }
  return schema;
}

Value V2Parameters(const Value& parameters) {
  Value::Array converted = parameters.as_array();
  for (Value& parameter : converted) {
    Value type = parameter["schema"]["type"];
    parameter.mutable_map().Erase("schema");
    parameter.Ensure("type") = std::move(type);
  }
  return converted;
}

// Lists the media types of a v3 `content`, and returns the one schema that they share.
Value SplitContent(const Value& content, Value& media_types) {
  Value::Array names;
  for (const auto& [name, body] : content.as_map()) names.emplace_back(name);
  media_types = std::move(names);
  return V2Schema(content.as_map().begin()->second["schema"]);
}

Value V2Operation(const Value& v3) {
  Value operation = v3;
  operation.mutable_map().Erase("requestBody");
  Value parameters = V2Parameters(v3["parameters"]);
  if (const Value* body = v3.Find("requestBody")) {
    parameters.mutable_array().emplace_back(
        Value::Map{{"in", "body"},
                   {"name", "body"},
                   {"required", (*body)["required"].as_bool()},
                   {"schema", SplitContent((*body)["content"], operation.Ensure("consumes"))}});
  }
  if (!parameters.as_array().empty()) operation.Ensure("parameters") = std::move(parameters);
  for (const auto& [code, response] : v3["responses"].as_map()) {
    Value schema = SplitContent(response["content"], operation.Ensure("produces"));
    operation.Ensure("responses").Ensure(code) =
        Value::Map{{"description", response["description"]}, {"schema", std::move(schema)}};
  }
  return operation;
}

}  // namespace

Value ToOpenApiV2(const Value& v3) {
  Value v2 = Value::Map{{"swagger", "2.0"}, {"info", v3["info"]}};
  Value::Map& paths = v2.Ensure("paths").mutable_map();
  for (const auto& [path, item] : v3["paths"].as_map()) {
    for (const auto& [key, member] : item.as_map()) {
      paths[path].Ensure(key) = key == "parameters" ? V2Parameters(member) : V2Operation(member);
    }
  }
  Value::Map& definitions = v2.Ensure("definitions").mutable_map();
  for (const auto& [name, schema] : v3["components"]["schemas"].as_map()) {
    definitions[name] = V2Schema(schema);
  }
  return v2;
}

}  // namespace keelson::apiserver
