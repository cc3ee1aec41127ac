// SPDX-License-Identifier: Apache-2.0
//
// A schema, cut down to the parts that have rules.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/cel/program.h"
#include "keelson/cel/rule.h"
#include "keelson/meta/field_error.h"

namespace keelson::cel {

inline constexpr std::string_view kRulesKeyword = "x-kubernetes-validations";
inline constexpr std::string_view kMapKeysKeyword = "x-kubernetes-list-map-keys";
// The field of an error that is about no part.
inline constexpr const char* kWholeObject = "<nil>";

struct CompiledRule {
  Rule source;
  absl::StatusOr<Program> condition;
  // Nothing if there is no such expression, or the condition does not compile.
  std::optional<absl::StatusOr<Program>> message;
  // "limits[cpu]". Empty if there is none, or it is wrong.
  std::string blamed;

  bool is_transition() const { return condition.ok() && condition->Uses("oldSelf"); }
};

struct RuleNode {
  // As the schema has it: "object". Errors show it in place of the value.
  std::string json_type;
  // Set if there are rules here.
  Type type;
  std::vector<CompiledRule> rules;

  std::vector<std::pair<std::string, std::unique_ptr<RuleNode>>> properties;
  std::unique_ptr<RuleNode> values;
  std::unique_ptr<RuleNode> items;
  // Only the items of a list that has these can be matched with their old ones.
  std::vector<std::string> list_map_keys;

  // Of the root alone: all of the schema's `properties`, `additionalProperties`, `items` and map
  // keys, by which old and new values are matched. Null stands for a value that is compared whole.
  Value outline;

  const RuleNode* Property(std::string_view name) const;
};

// Of a whole resource. Null if it has no rule.
std::unique_ptr<RuleNode> CompileRuleTree(const Value& schema);

// Turns ".limits['cpu']" into "limits[cpu]". Nothing unless `schema` has such a field.
std::optional<std::string> ResolveFieldPath(std::string_view path, const Value& schema);

struct Judgement {
  const Context& ctx;
  FieldErrors& errors;
  Budget& budget;
  // Where the errors of unchanged values go. Null if nothing is excused.
  std::vector<std::string>* warnings = nullptr;
  bool skips_broken_rules = false;
};

// Adds what is wrong with `value`, which is at `path`. Returns false if it had to stop.
bool Judge(const RuleNode& node, const Value& value, const Value* old, const FieldPath& path,
           const Judgement& judgement);

// As CheckRules, with the estimate or without.
void CheckRuleTree(const Value& schema, const RuleNode& root, bool estimates, const FieldPath& path,
                   FieldErrors& errors);

}  // namespace keelson::cel
