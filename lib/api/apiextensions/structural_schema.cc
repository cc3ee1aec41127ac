// SPDX-License-Identifier: Apache-2.0
#include "api/apiextensions/schema_rules.h"

namespace keelson::rules {
namespace {

constexpr std::string_view kEmbeddedKeyword = "x-kubernetes-embedded-resource";
constexpr std::string_view kPreserveKeyword = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kIntOrStringKeyword = "x-kubernetes-int-or-string";

// Calls `visit(branch, field)` for each schema in `allOf`, `anyOf`, `oneOf` and `not`.
template <typename Visit>
void ForEachBranch(const Value& schema, const Field& field, const Visit& visit) {
  for (const char* keyword : {"allOf", "anyOf", "oneOf"}) {
    std::size_t index = 0;
    for (const Value& branch : schema[keyword].as_array()) visit(branch, field / keyword / index++);
  }
  if (const Value* branch = schema.Find("not")) visit(*branch, field / "not");
}

// The one place where a branch may name a type.
bool IsIntOrStringChoice(const Value& any_of) {
  const Value::Array& branches = any_of.as_array();
  return branches.size() == 2 && branches[0] == Value(Value::Map{{"type", "integer"}}) &&
         branches[1] == Value(Value::Map{{"type", "string"}});
}

void ValidateRootMetadata(const Value& metadata, const Field& field) {
  for (const auto& [keyword, value] : metadata.as_map()) {
    const bool only_names =
        keyword == "properties" && std::ranges::all_of(value.as_map(), [](const auto& property) {
          return IsAnyOf(property.first, {"name", "generateName"});
        });
    if (only_names || IsAnyOf(keyword, {"type", "default", "example", "externalDocs"})) continue;
    field.Forbidden("may restrict only the name and generateName");
    return;
  }
}

void ValidateResourceSchema(const Value& schema, const Field& field) {
  if (schema.Find("additionalProperties") != nullptr) {
    (field / "additionalProperties").Forbidden("cannot be used for a whole resource");
  }
  for (const auto& [name, type] : {std::pair("apiVersion", "string"), std::pair("kind", "string"),
                                   std::pair("metadata", "object")}) {
    const Value* property = schema["properties"].Find(name);
    if (property == nullptr || (*property)["type"].as_string() == type) continue;
    ((field / "properties").Key(name) / "type").Invalid((*property)["type"], Cat("must be ", type));
  }
}

void ValidateNodeType(const Value& schema, const Field& field) {
  const bool int_or_string = schema[kIntOrStringKeyword].as_bool();
  const bool preserves = schema[kPreserveKeyword].as_bool();
  if (schema[kEmbeddedKeyword].as_bool()) {
    RequireSchemaType(schema, "object", "for an embedded resource", field);
    ValidateResourceSchema(schema, field);
    if (!preserves && !UsesKeyword(schema, "properties")) {
      (field / "properties").Required("for an embedded resource that keeps no unknown fields");
    }
  } else if (!int_or_string && !preserves) {
    (field / "type").Present(schema["type"].as_string());
  }
  if (schema["type"].as_string() == "array" && !schema["items"].is_map()) {
    (field / "items").Required("for an array");
  }
  for (const std::string_view keyword : {kPreserveKeyword, kEmbeddedKeyword}) {
    if (int_or_string && schema[keyword].as_bool()) {
      (field / keyword).Invalid(true, "must be false for an int-or-string");
    }
  }
}

// What a branch speaks of must be described outside of the branches too.
void ValidateCovered(const Value& branch, const Value* outer, const Field& field) {
  if (outer == nullptr) {
    field.Required("because allOf, anyOf, oneOf or not speaks of it");
    return;
  }
  ForEachBranch(branch, field,
                [&](const Value& inner, const Field&) { ValidateCovered(inner, outer, field); });
  if (const Value* items = branch.Find("items")) {
    ValidateCovered(*items, outer->Find("items"), field / "items");
  }
  for (const auto& [name, property] : branch["properties"].as_map()) {
    const Value* described = (*outer)["properties"].Find(name);
    ValidateCovered(property, described, (field / "properties").Key(name));
  }
}

class StructureChecker {
 public:
  explicit StructureChecker(Patterns& patterns) : patterns_(patterns) {}

  void CheckRoot(const Value& root, const Field& field) {
    CheckNode(root, field);
    if (UsesKeyword(root, "type")) RequireSchemaType(root, "object", "at the root", field);
    ValidateResourceSchema(root, field);
    ValidateRootMetadata(root["properties"]["metadata"], (field / "properties").Key("metadata"));
    ForEachBranch(root, field, [&](const Value& branch, const Field&) {
      ValidateCovered(branch, &root, field);
    });
  }

 private:
  void CheckNode(const Value& schema, const Field& field) {
    ValidateNodeType(schema, field);
    CheckConstraints(schema, field);
    for (const auto& [name, property] : schema["properties"].as_map()) {
      CheckNode(property, (field / "properties").Key(name));
    }
    for (const char* keyword : {"items", "additionalProperties"}) {
      if (schema[keyword].is_map()) CheckNode(schema[keyword], field / keyword);
    }
  }

  void CheckConstraints(const Value& schema, const Field& field) {
    if (const std::string& pattern = schema["pattern"].as_string(); !pattern.empty()) {
      const absl::Status compiled = patterns_.Compile(pattern).status();
      if (!compiled.ok()) (field / "pattern").Invalid(pattern, ToStd(compiled.message()));
    }
    const Value::Array& any_of = schema["anyOf"].as_array();
    const bool typed_choice = IsIntOrStringChoice(schema["anyOf"]);
    ForEachBranch(schema, field, [&](const Value& branch, const Field& at) {
      if (!typed_choice || (&branch != &any_of.front() && &branch != &any_of.back())) {
        CheckBranch(branch, at);
      }
    });
  }

  void CheckBranch(const Value& branch, const Field& field) {
    CheckConstraints(branch, field);
    for (const char* keyword :
         {"type", "additionalProperties", "default", "title", "description", "nullable",
          "x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource",
          "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys", "x-kubernetes-list-type",
          "x-kubernetes-map-type", "x-kubernetes-validations"}) {
      if (branch.Find(keyword) == nullptr) continue;
      (field / keyword).Forbidden("cannot be used within allOf, anyOf, oneOf or not");
    }
    if (branch["items"].is_map()) CheckBranch(branch["items"], field / "items");
    for (const auto& [name, property] : branch["properties"].as_map()) {
      const Field at = (field / "properties").Key(name);
      if (name == "metadata") at.Forbidden("cannot be used within allOf, anyOf, oneOf or not");
      CheckBranch(property, at);
    }
  }

  Patterns& patterns_;
};

void ValidateDefault(const CustomSchema& schema, bool in_metadata, ValidationBudget& budget,
                     const Field& field) {
  const Value& value = *schema.default_value;
  Value pruned = value;
  DecodeReport report;
  if (const absl::Status status = Prune(schema, pruned, &report); !status.ok()) {
    field.Invalid(value, ToStd(status.message()));
    return;
  }
  if (!in_metadata && !report.unknown_fields.empty()) {
    field.Invalid(value, Cat("has the unknown field ", Quote(report.unknown_fields.front())));
  }
  ValidateEmbedded(schema, value, field.path(), field.errors());
  ValidateValue(schema, value, nullptr, field.path(), budget, field.errors());
}

void ValidateDefaults(const CustomSchema& schema, bool in_metadata, ValidationBudget& budget,
                      const Field& field) {
  if (budget.left < 0) return;
  if (schema.default_value) ValidateDefault(schema, in_metadata, budget, field / "default");
  if (schema.items) ValidateDefaults(*schema.items, in_metadata, budget, field / "items");
  for (const auto& [name, property] : schema.properties) {
    ValidateDefaults(*property, in_metadata || (schema.embedded_resource && name == "metadata"),
                     budget, (field / "properties").Key(name));
  }
}

}  // namespace

void ValidateStructuralSchema(const Value& root, Patterns& patterns, ValidationBudget& budget,
                              const Field& field) {
  const std::size_t errors_before = field.errors().size();
  StructureChecker(patterns).CheckRoot(root, field);
  if (field.errors().size() != errors_before) return;
  const auto compiled = CustomSchema::Compile(root, patterns);
  if (compiled.ok()) {
    (*compiled)->embedded_resource = true;
    ValidateDefaults(**compiled, /*in_metadata=*/false, budget, field);
  } else {
    field.Invalid("", ToStd(compiled.status().message()));
  }
}

}  // namespace keelson::rules
