// SPDX-License-Identifier: Apache-2.0
#include "apiserver/discovery/openapi_schemas.h"

#include <algorithm>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "apiserver/discovery/discovery.h"
#include "base/strings.h"
#include "keelson/runtime/descriptions.h"

namespace keelson::apiserver {
namespace {

std::string DefinitionName(std::string_view message) {
  // The first prefix that fits is replaced.
  static constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {
      {"keelson.meta.v1.Quantity", "io.k8s.apimachinery.pkg.api.resource.Quantity"},
      {"keelson.meta.v1.IntOrString", "io.k8s.apimachinery.pkg.util.intstr.IntOrString"},
      {"keelson.meta.v1.RawExtension", "io.k8s.apimachinery.pkg.runtime.RawExtension"},
      {"keelson.meta.", "io.k8s.apimachinery.pkg.apis.meta."},
      {"keelson.scaling.", "io.k8s.api.autoscaling.v1."},
      {"keelson.apiextensions.", "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions."},
      {"keelson.apiregistration.", "io.k8s.kube-aggregator.pkg.apis.apiregistration."},
      {"keelson.", "io.k8s.api."}};
  for (const auto& [ours, theirs] : kPrefixes) {
    if (message.starts_with(ours)) return Cat(theirs, message.substr(ours.size()));
  }
  return std::string(message);
}

// A kind with no message is named for its group, reversed: "com.example.v1.Widget".
std::string DefinitionName(const Kind& kind) {
  if (kind.schema != nullptr && !kind.schema->name.empty()) {
    return DefinitionName(kind.schema->name);
  }
  std::vector<std::string> parts = absl::StrSplit(kind.gvk.group, '.', absl::SkipEmpty());
  std::reverse(parts.begin(), parts.end());
  parts.insert(parts.end(), {kind.gvk.version, kind.gvk.kind});
  return absl::StrJoin(parts, ".");
}

Value Reference(const std::string& name) {
  return Value::Map{{"$ref", Cat("#/components/schemas/", name)}};
}

// OpenAPI 3.0 ignores whatever stands beside a reference, so one is wrapped to make room.
Value Annotatable(Value schema) {
  if (schema.Find("$ref") == nullptr) return schema;
  Value wrapper;
  wrapper.Ensure("allOf").mutable_array().push_back(std::move(schema));
  return wrapper;
}

Value OfType(std::string_view type, const std::string& format = "") {
  Value schema = Value::Map{{"type", type}};
  if (!format.empty()) schema.Ensure("format") = format;
  return schema;
}

Value EitherType(std::string_view one, std::string_view other) {
  return Value::Map{{"oneOf", Value::Array{OfType(one), OfType(other)}}};
}

Value DescribeAny(const Schema& schema) {
  const bool is_object = schema.name == "keelson.meta.v1.RawExtension" ||  //
                         schema.name == "keelson.meta.v1.FieldsV1";
  if (is_object) return OfType("object");
  if (schema.name.empty()) return Value::Map{{"x-kubernetes-preserve-unknown-fields", true}};
  return Value::Map();
}

void AddListType(const Schema& schema, Value& list) {
  static constexpr std::string_view kNames[] = {"atomic", "set", "map"};
  list.Ensure("x-kubernetes-list-type") = kNames[static_cast<int>(schema.list_type)];
  if (schema.list_type == Schema::ListType::kMap) {
    list.Ensure("x-kubernetes-list-map-keys") = StringArray(schema.list_map_keys);
  }
}

void AddDescription(std::string_view text, Value& schema) {
  if (!text.empty()) schema.Ensure("description") = text;
}

// Says which kind a definition is, and gives it the fields that every kind has.
void MarkAsKind(const GroupVersionKind& gvk, Value& definition) {
  definition.Ensure("type") = "object";
  definition.Ensure("x-kubernetes-group-version-kind") = Value::Array{KindValue(gvk)};
  for (const std::string_view field : {"apiVersion", "kind"}) {
    definition.Ensure("properties").Ensure(field).Ensure("type") = "string";
  }
}

}  // namespace

Value OpenApiSchemas::AddKind(const Kind& kind, const Value& ready_made) {
  const std::string name = DefinitionName(kind);
  Value& definition = definitions_[name];
  if (!ready_made.is_null()) {
    definition = ready_made;
  } else if (definition.is_null()) {
    definition = kind.schema != nullptr ? Describe(*kind.schema) : Describe(Schema());
  }
  MarkAsKind(kind.gvk, definition);
  if (kind.is_json()) {
    definition.Ensure("properties").Ensure("metadata") =
        Annotatable(Use(SchemaOf(*ObjectMeta::descriptor())));
  }
  return Reference(name);
}

Value OpenApiSchemas::AddList(const Kind& kind) {
  const std::string item = DefinitionName(kind);
  const std::string list_kind = kind.list_kind.empty() ? kind.gvk.kind + "List" : kind.list_kind;
  Value list = Value::Map{{"required", Value::Array{"items"}}};
  Value& properties = list.Ensure("properties");
  properties.Ensure("items") = Value::Map{{"type", "array"}, {"items", Reference(item)}};
  properties.Ensure("metadata") = Annotatable(Use(SchemaOf(*meta::v1::ListMeta::descriptor())));
  MarkAsKind({kind.gvk.group, kind.gvk.version, list_kind}, list);
  constexpr std::string_view kSelectable = "x-kubernetes-selectable-fields";
  if (const Value* fields = definitions_[item].Find(kSelectable))
    list.Ensure(kSelectable) = *fields;
  const std::string name = item.substr(0, item.rfind('.') + 1) + list_kind;
  definitions_[name] = std::move(list);
  return Reference(name);
}

Value OpenApiSchemas::AddMessage(const Schema& schema) {
  const std::string name = DefinitionName(schema.name);
  // The entry is there before it is described, which ends a cycle.
  const auto [entry, is_new] = definitions_.try_emplace(name);
  if (is_new) entry->second = Describe(schema);
  return Reference(name);
}

Value OpenApiSchemas::Take() && {
  return Value::Map(std::vector<Value::Map::Member>(std::make_move_iterator(definitions_.begin()),
                                                    std::make_move_iterator(definitions_.end())));
}

Value OpenApiSchemas::Use(const Schema& schema) {
  const bool in_place = schema.name.empty() || schema.type == Schema::Type::kArray;
  return in_place ? Describe(schema) : AddMessage(schema);
}

Value OpenApiSchemas::Describe(const Schema& schema) {
  if (schema.format == "quantity") return EitherType("string", "number");
  if (schema.format == "int-or-string") {
    Value either = EitherType("integer", "string");
    either.Ensure("format") = schema.format;
    return either;
  }
  switch (schema.type) {
    case Schema::Type::kObject:
      return DescribeObject(schema);
    case Schema::Type::kArray: {
      Value list = OfType("array");
      list.Ensure("items") = schema.items != nullptr ? Use(*schema.items) : Value::Map();
      AddListType(schema, list);
      return list;
    }
    case Schema::Type::kString:
      return OfType("string", schema.format);
    case Schema::Type::kInteger:
      return OfType("integer", schema.format);
    case Schema::Type::kNumber:
      return OfType("number", schema.format);
    case Schema::Type::kBoolean:
      return OfType("boolean");
    case Schema::Type::kAny:
      break;
  }
  return DescribeAny(schema);
}

Value OpenApiSchemas::DescribeObject(const Schema& schema) {
  Value object = OfType("object");
  AddDescription(DescriptionOf(schema), object);
  for (const auto& [name, property] : schema.properties) {
    Value& field = object.Ensure("properties").Ensure(name) = DescribeProperty(property);
    AddDescription(DescriptionOf(schema, name), field);
    if (property.required) object.Ensure("required").mutable_array().emplace_back(name);
  }
  if (schema.additional != nullptr) object.Ensure("additionalProperties") = Use(*schema.additional);
  if (schema.atomic) object.Ensure("x-kubernetes-map-type") = "atomic";
  return object;
}

Value OpenApiSchemas::DescribeProperty(const Schema::Property& property) {
  Value field = property.schema != nullptr ? Annotatable(Use(*property.schema)) : Value::Map();
  if (property.default_value) field.Ensure("default") = *property.default_value;
  if (!property.one_of.empty()) {
    Value* items = field.Find("items");
    if (items == nullptr) items = field.Find("additionalProperties");
    (items != nullptr ? *items : field).Ensure("enum") = StringArray(property.one_of);
  }
  if (property.atomic) {
    field.Ensure("x-kubernetes-map-type") = *property.atomic ? "atomic" : "granular";
  }
  if (!property.patch_strategy.empty()) {
    field.Ensure("x-kubernetes-patch-strategy") = property.patch_strategy;
  }
  if (!property.patch_merge_key.empty()) {
    field.Ensure("x-kubernetes-patch-merge-key") = property.patch_merge_key;
  }
  return field;
}

}  // namespace keelson::apiserver
