// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "crd/definition/schema_rules.h"

namespace keelson::crd {
namespace {

constexpr std::string_view kEmbeddedKeyword = "x-kubernetes-embedded-resource";
constexpr std::string_view kPreserveKeyword = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kIntOrStringKeyword = "x-kubernetes-int-or-string";
constexpr std::string_view kForFields = "for specified object fields";

// What a branch must leave unset, and Kubernetes' word for that.
constexpr std::pair<std::string_view, std::string_view> kNotInBranches[] = {
    {"type", "empty"},
    {"additionalProperties", "undefined"},
    {"default", "undefined"},
    {"title", "empty"},
    {"description", "empty"},
    {"nullable", "false"},
    {kPreserveKeyword, "false"},
    {kEmbeddedKeyword, "false"},
    {kIntOrStringKeyword, "false"},
    {"x-kubernetes-list-map-keys", "empty"},
    {"x-kubernetes-list-type", "undefined"},
    {"x-kubernetes-map-type", "undefined"},
    {"x-kubernetes-validations", "empty"}};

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
          return rules::IsAnyOf(property.first, {"name", "generateName"});
        });
    if (only_names || rules::IsAnyOf(keyword, {"type", "default", "example", "externalDocs"}))
      continue;
    field.Forbidden(
        "must not specify anything other than name and generateName, but metadata is implicitly "
        "specified");
    return;
  }
}

void ValidateResourceSchema(const Value& schema, std::string_view where, const Field& field) {
  if (schema.Find("additionalProperties") != nullptr) {
    (field / "additionalProperties").Forbidden(Cat("must not be used ", where));
  }
  for (const auto& [name, type] : {std::pair("apiVersion", "string"), std::pair("kind", "string"),
                                   std::pair("metadata", "object")}) {
    const Value* property = schema["properties"].Find(name);
    if (property == nullptr || (*property)["type"].as_string() == type) continue;
    ((field / "properties").Key(name) / "type").Invalid((*property)["type"], Cat("must be ", type));
  }
}

void ValidateNodeType(const Value& schema, std::string_view where, const Field& field) {
  const bool int_or_string = schema[kIntOrStringKeyword].as_bool();
  const bool preserves = schema[kPreserveKeyword].as_bool();
  if (schema[kEmbeddedKeyword].as_bool()) {
    RequireSchemaType(schema, "object", "if x-kubernetes-embedded-resource is true", field);
    ValidateResourceSchema(schema, "if x-kubernetes-embedded-resource is set", field);
    if (!preserves && !UsesKeyword(schema, "properties")) {
      (field / "properties")
          .Required(Cat("must not be empty if ", kEmbeddedKeyword, " is true without ",
                        kPreserveKeyword));
    }
  } else if (!int_or_string && !preserves) {
    (field / "type").Present(schema["type"].as_string(), Cat("must not be empty ", where));
  }
  if (schema["type"].as_string() == "array" && !schema["items"].is_map()) {
    (field / "items").Required("must be specified");
  }
  for (const std::string_view keyword : {kPreserveKeyword, kEmbeddedKeyword}) {
    if (int_or_string && schema[keyword].as_bool()) {
      (field / keyword).Invalid(true, "must be false if x-kubernetes-int-or-string is true");
    }
  }
}

// What a branch speaks of must be described outside of the branches too.
void ValidateCovered(const Value& branch, const Field& source, const Value* outer,
                     const Field& field) {
  if (outer == nullptr) {
    field.Required(Cat("because it is defined in ", source.path().view()));
    return;
  }
  ForEachBranch(branch, source, [&](const Value& inner, const Field& at) {
    ValidateCovered(inner, at, outer, field);
  });
  if (const Value* items = branch.Find("items")) {
    ValidateCovered(*items, source / "items", outer->Find("items"), field / "items");
  }
  for (const auto& [name, property] : branch["properties"].as_map()) {
    ValidateCovered(property, (source / "properties").Key(name), (*outer)["properties"].Find(name),
                    (field / "properties").Key(name));
  }
}

class StructureChecker {
 public:
  explicit StructureChecker(Patterns& patterns) : patterns_(patterns) {}

  void CheckRoot(const Value& root, const Field& field) {
    CheckNode(root, "at the root", field);
    if (UsesKeyword(root, "type")) RequireSchemaType(root, "object", "at the root", field);
    ValidateResourceSchema(root, "at the root", field);
    ValidateRootMetadata(root["properties"]["metadata"], (field / "properties").Key("metadata"));
    ForEachBranch(root, field, [&](const Value& branch, const Field& at) {
      ValidateCovered(branch, at, &root, field);
    });
  }

 private:
  void CheckNode(const Value& schema, std::string_view where, const Field& field) {
    ValidateNodeType(schema, where, field);
    CheckConstraints(schema, field);
    for (const auto& [name, property] : schema["properties"].as_map()) {
      CheckNode(property, kForFields, (field / "properties").Key(name));
    }
    if (const Value& items = schema["items"]; items.is_map()) {
      CheckNode(items, "for specified array items", field / "items");
    }
    if (const Value& values = schema["additionalProperties"]; values.is_map()) {
      CheckNode(values, kForFields, field / "additionalProperties");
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
    for (const auto& [keyword, unset] : kNotInBranches) {
      if (branch.Find(keyword) == nullptr) continue;
      (field / keyword).Forbidden(Cat("must be ", unset, " to be structural"));
    }
    if (branch["items"].is_map()) CheckBranch(branch["items"], field / "items");
    for (const auto& [name, property] : branch["properties"].as_map()) {
      const Field at = (field / "properties").Key(name);
      if (name == "metadata") at.Forbidden("must not be specified in a nested context");
      CheckBranch(property, at);
    }
  }

  Patterns& patterns_;
};

}  // namespace

void ValidateStructuralSchema(const Value& root, Patterns& patterns, ValidationBudget& budget,
                              const Field& field) {
  const std::size_t errors_before = field.errors().size();
  StructureChecker(patterns).CheckRoot(root, field);
  if (field.errors().size() != errors_before) return;
  const auto compiled = structural::CustomSchema::Compile(root, patterns);
  if (compiled.ok()) {
    (*compiled)->embedded_resource = true;
    structural::ValidateDefaults(**compiled, field.path(), budget, field.errors());
  } else {
    field.Invalid("", ToStd(compiled.status().message()));
  }
}

}  // namespace keelson::crd
