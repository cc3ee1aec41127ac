// SPDX-License-Identifier: Apache-2.0
#include "cel/rules/tree.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/cel/schema.h"

namespace keelson::cel {
namespace {

absl::StatusOr<Program> CompileTo(const Type& wanted, const std::string& expression,
                                  const Declarations& declared, Budget& budget,
                                  std::string_view failure, std::string_view mistyped) {
  absl::StatusOr<Program> program = Program::Compile(expression, declared, budget);
  if (!program.ok()) {
    return absl::InvalidArgumentError(Cat(failure, ": ", program.status().message()));
  }
  return program->type() == wanted ? program : absl::InvalidArgumentError(ToAbsl(mistyped));
}

CompiledRule CompileRule(const Value& entry, const Value& schema, const std::optional<Type>& type,
                         Budget& budget) {
  CompiledRule rule{{.rule = entry["rule"].as_string(),
                     .message = entry["message"].as_string(),
                     .message_expression = entry["messageExpression"].as_string(),
                     .reason = entry["reason"].as_string(),
                     .field_path = entry["fieldPath"].as_string(),
                     .optional_old_self = entry["optionalOldSelf"].as_bool()},
                    absl::FailedPreconditionError(
                        "failed to construct type information for x-kubernetes-validations rules")};
  if (!type) return rule;
  const Rule& source = rule.source;
  const Declarations declared = {
      {"self", *type}, {"oldSelf", source.optional_old_self ? Type::Optional(*type) : *type}};
  rule.condition = CompileTo(Type::Bool(), source.rule, declared, budget, "compilation failed",
                             "cel expression must evaluate to a bool");
  if (rule.condition.ok() && !source.message_expression.empty()) {
    rule.message = CompileTo(Type::String(), source.message_expression, declared, budget,
                             "messageExpression compilation failed",
                             "messageExpression must evaluate to a string");
  }
  rule.blamed = ResolveFieldPath(source.field_path, schema).value_or("");
  return rule;
}

std::unique_ptr<RuleNode> CompileSubtree(const Value& schema, bool whole_resource, Budget& budget) {
  if (!schema.is_map()) return nullptr;
  RuleNode node{.json_type = schema["type"].as_string()};
  if (const Value::Array& entries = schema[kRulesKeyword].as_array(); !entries.empty()) {
    const std::optional<Type> type = TypeOfSchema(schema, "selfType", whole_resource);
    node.type = type.value_or(Type());
    for (const Value& entry : entries)
      node.rules.push_back(CompileRule(entry, schema, type, budget));
  }
  for (const auto& [name, property] : schema["properties"].as_map()) {
    if (auto child = CompileSubtree(property, false, budget)) {
      node.properties.emplace_back(name, std::move(child));
    }
  }
  node.values = CompileSubtree(schema["additionalProperties"], false, budget);
  node.items = CompileSubtree(schema["items"], false, budget);
  if (node.rules.empty() && node.properties.empty() && !node.values && !node.items) return nullptr;
  for (const Value& key : schema[kMapKeysKeyword].as_array()) {
    node.list_map_keys.push_back(key.as_string());
  }
  return std::make_unique<RuleNode>(std::move(node));
}

Value OutlineOf(const Value& schema) {
  Value outline;
  if (!schema[kMapKeysKeyword].as_array().empty()) {
    outline.Ensure(kMapKeysKeyword) = schema[kMapKeysKeyword];
    outline.Ensure("items") = OutlineOf(schema["items"]);
  }
  if (schema["type"] == "object" || schema["x-kubernetes-preserve-unknown-fields"].as_bool()) {
    Value::Map& properties = outline.Ensure("properties").mutable_map();
    for (const auto& [name, property] : schema["properties"].as_map()) {
      properties[name] = OutlineOf(property);
    }
  }
  if (const Value& values = schema["additionalProperties"]; values.is_map()) {
    outline.Ensure("additionalProperties") = OutlineOf(values);
  }
  return outline;
}

// Takes ".name" or "['name']" from the front of `path`.
std::optional<std::string> TakeStep(std::string_view& path) {
  std::string name;
  if (path.starts_with('.')) {
    name = path.substr(1, path.find_first_of(".[]", 1) - 1);
    path.remove_prefix(1 + name.size());
    return name.empty() ? std::nullopt : std::optional(name);
  }
  if (!path.starts_with("['")) return std::nullopt;
  for (path.remove_prefix(2); !path.starts_with("']"); path.remove_prefix(1)) {
    if (path.size() < 2 || path[0] == '\'') return std::nullopt;
    if (path[0] != '\\') {
      name += path[0];
      continue;
    }
    path.remove_prefix(1);
    const std::size_t escape = std::string_view("abfnrtv'\\").find(path[0]);
    if (escape == std::string_view::npos) return std::nullopt;
    name += "\a\b\f\n\r\t\v'\\"[escape];
  }
  path.remove_prefix(2);
  return name;
}

}  // namespace

const RuleNode* RuleNode::Property(std::string_view name) const {
  const auto found = std::ranges::lower_bound(
      properties, name, {}, [](const auto& property) { return std::string_view(property.first); });
  return found != properties.end() && found->first == name ? found->second.get() : nullptr;
}

std::unique_ptr<RuleNode> CompileRuleTree(const Value& schema) {
  Budget budget;
  std::unique_ptr<RuleNode> root = CompileSubtree(schema, /*whole_resource=*/true, budget);
  if (root != nullptr) root->outline = OutlineOf(schema);
  return root;
}

std::optional<std::string> ResolveFieldPath(std::string_view path, const Value& schema) {
  FieldPath resolved;
  for (const Value* at = &schema; !path.empty();) {
    const std::optional<std::string> name = TakeStep(path);
    if (!name) return std::nullopt;
    const bool is_field = !(*at)["properties"].as_map().empty();
    at = is_field ? (*at)["properties"].Find(*name) : at->Find("additionalProperties");
    if (at == nullptr) return std::nullopt;
    resolved = is_field ? resolved / *name : resolved.Key(*name);
  }
  return resolved.ToString();
}

}  // namespace keelson::cel
