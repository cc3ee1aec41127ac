// SPDX-License-Identifier: Apache-2.0
#include "keelson/cel/rule_set.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "cel/data/open_api.h"
#include "cel/rules/tree.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/encoding.h"

namespace keelson::cel {
namespace {

// Rules are written for values that have the shape and the size that the schema promises.
bool BreaksPromise(const FieldError& error) {
  using enum FieldError::Type;
  return error.type == kRequired || error.type == kTypeInvalid || error.type == kNotSupported ||
         error.type == kTooLong || error.type == kTooMany;
}

// An Unstructured holds these apart from its content.
bool ReadsIdentity(const RuleNode& root) {
  return !root.rules.empty() || root.Property("apiVersion") != nullptr ||
         root.Property("kind") != nullptr || root.Property("metadata") != nullptr;
}

// Null if there is no such part.
Value* FindSubschema(Value& root, const std::string& path) {
  Value* schema = &root;
  for (const absl::string_view step : absl::StrSplit(path, '.', absl::SkipEmpty())) {
    Value* properties = schema->Find("properties");
    if (step == "*") {
      schema = schema->Find(schema->Find("items") != nullptr ? "items" : "additionalProperties");
    } else {
      schema = properties != nullptr ? properties->Find(ToStd(step)) : nullptr;
    }
    if (schema == nullptr) break;
  }
  return schema;
}

Value EntryOf(const Rule& rule) {
  Value entry = Value::Map{{"rule", rule.rule},
                           {"message", rule.message},
                           {"messageExpression", rule.message_expression},
                           {"fieldPath", rule.field_path}};
  if (!rule.reason.empty()) entry.Ensure("reason") = rule.reason;
  if (rule.optional_old_self) entry.Ensure("optionalOldSelf") = true;
  return entry;
}

}  // namespace

RuleSet RuleSet::FromSchema(const Value& schema) { return RuleSet(CompileRuleTree(schema)); }

absl::StatusOr<RuleSet> RuleSet::FromRules(const Schema& kind, std::span<const Rule> rules) {
  if (rules.empty()) return RuleSet();
  Value schema = ToOpenApi(kind);
  const Value text = Value::Map{{"type", "string"}};
  schema.Ensure("properties").Ensure("metadata").Ensure("properties") =
      Value::Map{{"name", text}, {"generateName", text}};
  for (const Rule& rule : rules) {
    Value* part = FindSubschema(schema, rule.at);
    if (part == nullptr) {
      return absl::InvalidArgumentError(
          Cat("a rule is at ", Quote(rule.at), ", which is no part of ", kind.name));
    }
    part->Ensure(kRulesKeyword).mutable_array().push_back(EntryOf(rule));
  }
  std::unique_ptr<RuleNode> root = CompileRuleTree(schema);
  // The schema shows only the names in it.
  root->outline.Ensure("properties").Ensure("metadata") = nullptr;
  FieldErrors errors;
  CheckRuleTree(schema, *root, /*estimates=*/false, FieldPath(kind.name), errors);
  if (errors.empty()) return RuleSet(std::move(root));
  return absl::InvalidArgumentError(errors.begin()->ToString());
}

std::vector<std::string> RuleSet::Validate(const Context& ctx, const Object& object,
                                           const Object* old, FieldErrors& errors) const {
  std::vector<std::string> warnings;
  if (root_ == nullptr) return warnings;
  if (std::ranges::any_of(errors, BreaksPromise)) {
    errors.Invalid(kWholeObject, nullptr,
                   "some validation rules were not checked because the object was invalid; correct "
                   "the existing errors to complete validation");
    return warnings;
  }
  Value copies[2];
  const auto json = [&](const Object& of, Value& copy) {
    const auto* unstructured = of.TryAs<Unstructured>();
    if (unstructured != nullptr && !ReadsIdentity(*root_)) return &unstructured->content();
    return &std::as_const(copy = ToValue(of));
  };
  Budget budget;
  const bool is_leaving = old != nullptr && old->metadata().has_deletion_timestamp();
  Judge(*root_, *json(object, copies[0]), old != nullptr ? json(*old, copies[1]) : nullptr, {},
        {ctx, errors, budget, &warnings, is_leaving});
  return warnings;
}

void CheckRules(const Value& schema, const FieldPath& path, FieldErrors& errors) {
  if (const auto root = CompileRuleTree(schema)) {
    CheckRuleTree(schema, *root, /*estimates=*/true, path, errors);
  }
}

std::vector<std::string> RuleFaultsOf(const google::protobuf::Descriptor& kind) {
  const DeclaredDefinition& declared = DefinitionOf(kind);
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < declared.versions.size(); ++i) {
    FieldErrors errors;
    CheckRules(declared.versions[i]["schema"]["openAPIV3Schema"], {}, errors);
    for (const FieldError& error : errors) {
      faults.push_back(FaultInSchema(*declared.messages[i], error));
    }
  }
  return faults;
}

}  // namespace keelson::cel
