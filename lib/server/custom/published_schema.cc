// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "keelson/server/custom.h"

namespace keelson::custom {
namespace {

// Whatever else the definition says of these three, only its descriptions are shown.
void PublishIdentity(Value& resource) {
  const Value text = Value::Map{{"type", "string"}};
  const Value reference =
      Value::Map{{"$ref", "#/components/schemas/io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"}};
  for (const std::string_view name : {"apiVersion", "kind", "metadata"}) {
    Value& property = resource.Ensure("properties").Ensure(name);
    Value shown = name == "metadata" ? Value::Map{{"allOf", Value::Array{reference}}} : text;
    if (const Value* words = property.Find("description")) shown.Ensure("description") = *words;
    property = std::move(shown);
  }
}

void PublishEmbedded(Value& resource) {
  PublishIdentity(resource);
  Value::Array& required = resource.Ensure("required").mutable_array();
  for (const char* name : {"kind", "apiVersion"}) {
    if (std::ranges::count(required, Value(name)) == 0) required.emplace_back(name);
  }
}

void PublishIntOrString(Value& schema) {
  const Value either =
      Value::Array{Value::Map{{"type", "integer"}}, Value::Map{{"type", "string"}}};
  const Value::Array& all_of = schema["allOf"].as_array();
  if (schema["anyOf"] == either || (!all_of.empty() && all_of.front()["anyOf"] == either)) return;
  if (schema["anyOf"].as_array().empty()) {
    schema.Ensure("anyOf") = either;
    return;
  }
  Value::Array& branches = schema.Ensure("allOf").mutable_array();
  branches.insert(branches.begin(), Value::Map{{"anyOf", either}});
}

void PublishNode(Value& schema) {
  if (!schema.is_map()) return;
  schema.mutable_map().Erase("example");
  schema.mutable_map().Erase("externalDocs");
  if (Value* properties = schema.Find("properties")) {
    for (auto& property : properties->mutable_map()) PublishNode(property.second);
  }
  for (const char* keyword : {"items", "additionalProperties"}) {
    if (Value* inner = schema.Find(keyword)) PublishNode(*inner);
  }
  if (schema["x-kubernetes-int-or-string"].as_bool()) PublishIntOrString(schema);
  if (schema["x-kubernetes-embedded-resource"].as_bool()) PublishEmbedded(schema);
}

}  // namespace

Value PublishedSchema(const Value& version) {
  Value schema = version["schema"]["openAPIV3Schema"];
  PublishNode(schema);
  PublishIdentity(schema);
  for (const Value& field : version["selectableFields"].as_array()) {
    const std::string& path = field["jsonPath"].as_string();
    if (!path.starts_with('.')) continue;
    schema.Ensure("x-kubernetes-selectable-fields")
        .mutable_array()
        .emplace_back(Value::Map{{"fieldPath", path.substr(1)}});
  }
  return schema;
}

}  // namespace keelson::custom
