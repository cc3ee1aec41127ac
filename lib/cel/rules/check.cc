// SPDX-License-Identifier: Apache-2.0
//
// What is asked of rules when their definition is written.
#include <algorithm>
#include <functional>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/strings.h"
#include "cel/data/open_api.h"
#include "cel/library/pricing.h"
#include "cel/rules/tree.h"

namespace keelson::cel {
namespace {

constexpr std::uint64_t kMaxRuleEstimate = 10'000'000;
constexpr std::uint64_t kMaxSchemaEstimate = 100'000'000;
constexpr std::size_t kCostliestShown = 4;

// A node of the schema that has rules in it or below it.
struct Site {
  const Value& schema;
  const RuleNode& node;
  FieldPath path;
  // How many values an object can have here, if the schema bounds that.
  std::optional<std::uint64_t> count = 1;
  // The outermost list above whose items cannot be matched with their old ones, if any.
  std::string unmatched_list;
  bool within_map = false;
};

using SiteVisitor = absl::FunctionRef<void(const Site&)>;

void ForEachSite(const Site& site, SiteVisitor visit) {
  visit(site);
  const auto repeated = [&](std::string_view limit) -> std::optional<std::uint64_t> {
    if (!site.count || site.schema.Find(limit) == nullptr) return std::nullopt;
    return Times(*site.count, std::max<std::int64_t>(site.schema[limit].as_int(), 0));
  };
  for (const auto& [name, child] : site.node.properties) {
    ForEachSite({site.schema["properties"][name], *child, (site.path / "properties").Key(name),
                 site.count, site.unmatched_list, site.within_map},
                visit);
  }
  if (site.node.values != nullptr) {
    ForEachSite(
        {site.schema["additionalProperties"], *site.node.values, site.path / "additionalProperties",
         repeated("maxProperties"), site.unmatched_list, true},
        visit);
  }
  if (site.node.items != nullptr) {
    const bool first_unmatched = site.unmatched_list.empty() && site.node.list_map_keys.empty();
    ForEachSite({site.schema["items"], *site.node.items, site.path / "items", repeated("maxItems"),
                 first_unmatched ? site.path.ToString() : site.unmatched_list, site.within_map},
                visit);
  }
}

bool IsBlank(const std::string& text) { return absl::StripAsciiWhitespace(text).empty(); }

bool HasLineBreak(const std::string& text) {
  return absl::StripAsciiWhitespace(text).find_first_of("\r\n") != absl::string_view::npos;
}

void CheckForm(const Rule& rule, const Value& entry, const Value& schema, const FieldPath& path,
               FieldErrors& errors) {
  if (IsBlank(rule.rule)) {
    errors.Required(path / "rule", "rule is not specified");
  } else if (!rule.message.empty() && IsBlank(rule.message)) {
    errors.Invalid(path / "message", rule.message, "must be non-empty if specified");
  } else if (HasLineBreak(rule.message)) {
    errors.Invalid(path / "message", rule.message, "must not contain line breaks");
  } else if (HasLineBreak(rule.rule) && rule.message.empty()) {
    errors.Required(path / "message", "message must be specified if rule contains line breaks");
  }
  if (!rule.message_expression.empty() && IsBlank(rule.message_expression)) {
    errors.Required(path / "messageExpression", "messageExpression must be non-empty if specified");
  }
  constexpr std::string_view kReasons[] = {"FieldValueDuplicate", "FieldValueForbidden",
                                           "FieldValueInvalid", "FieldValueRequired"};
  if (entry.Find("reason") != nullptr && std::ranges::count(kReasons, rule.reason) == 0) {
    errors.NotSupported(path / "reason", rule.reason, kReasons);
  }
  if (!rule.field_path.empty() && IsBlank(rule.field_path)) {
    errors.Invalid(path / "fieldPath", rule.field_path, "must be non-empty if specified");
  } else if (rule.field_path.find_first_of("\r\n") != std::string::npos) {
    errors.Invalid(path / "fieldPath", rule.field_path, "must not contain line breaks");
  }
  if (!ResolveFieldPath(rule.field_path, schema)) {
    errors.Invalid(path / "fieldPath", rule.field_path, "must be a valid path");
  }
}

void CheckDefault(const Site& site, Budget& budget, FieldErrors& errors) {
  const Value* value = site.schema.Find("default");
  if (value == nullptr || site.within_map || budget.left < 0 || budget.steps < 0) return;
  const Context forever;
  const std::size_t before = errors.size();
  for (const Value* old : {value, static_cast<const Value*>(nullptr)}) {
    if (errors.size() == before) {
      Judge(site.node, *value, old, site.path / "default", {forever, errors, budget});
    }
  }
}

void CheckCompiled(const CompiledRule& rule, const Value& entry, const Site& site,
                   const FieldPath& path, FieldErrors& errors) {
  const Rule& source = rule.source;
  if (absl::IsFailedPrecondition(rule.condition.status())) {
    errors.Add({FieldError::Type::kInternal, (site.path / kRulesKeyword).ToString(),
                Cat("Internal error: ", rule.condition.status().message())});
  } else if (!rule.condition.ok()) {
    errors.Invalid(path / "rule", source.rule, ToStd(rule.condition.status().message()));
  }
  if (rule.message && !rule.message->ok()) {
    errors.Invalid(path / "messageExpression", source.message_expression,
                   ToStd(rule.message->status().message()));
  }
  if (rule.is_transition() && !site.unmatched_list.empty()) {
    errors.Invalid(path / "rule", source.rule,
                   Cat("oldSelf cannot be used on the uncorrelatable portion of the schema within ",
                       site.unmatched_list));
  }
  if (!rule.is_transition() && entry.Find("optionalOldSelf") != nullptr) {
    errors.Invalid(path / "optionalOldSelf", source.optional_old_self,
                   "may not be set if oldSelf is not used in rule");
  }
}

std::string OverBudget(std::string_view what, std::uint64_t cost, std::uint64_t limit) {
  const double factor = static_cast<double>(cost) / static_cast<double>(limit);
  return Cat(
      what, " exceeds budget by factor of ",
      factor > 100 ? "more than 100" : absl::StrFormat("%.*f", factor < 1.5 ? 6 : 1, factor),
      "x (try simplifying the rule, or bound its data with maxItems, maxProperties and maxLength)");
}

class CostLedger {
 public:
  explicit CostLedger(FieldErrors& errors) : errors_(errors) {}

  void Add(const CompiledRule& rule, const Site& site, const FieldPath& path) {
    if (!rule.condition.ok()) return;
    const std::uint64_t most = kMaxRequestBytes / (site.node.type.traits().min_json_size + 1);
    Add(Times(rule.condition->max_cost(), site.count.value_or(most)), "rule", path);
    if (rule.message && rule.message->ok()) {
      Add((*rule.message)->max_cost(), "messageExpression", path);
    }
  }

  void Close(const FieldPath& schema_path) {
    if (total_ <= kMaxSchemaEstimate) return;
    for (const auto& [cost, path] : costliest_) {
      errors_.Forbidden(FieldPath(path),
                        "contributed to estimated rule cost total exceeding cost limit for entire "
                        "OpenAPIv3 schema");
    }
    errors_.Forbidden(schema_path, OverBudget("x-kubernetes-validations estimated rule cost total "
                                              "for entire OpenAPIv3 schema",
                                              total_, kMaxSchemaEstimate));
  }

 private:
  void Add(std::uint64_t cost, std::string_view field, const FieldPath& path) {
    if (cost > kMaxRuleEstimate) {
      errors_.Forbidden(path / field,
                        OverBudget(Cat("estimated ", field, " cost"), cost, kMaxRuleEstimate));
    }
    total_ = Plus(total_, cost);
    if (cost < kMaxSchemaEstimate / 100) return;
    costliest_.emplace(cost, (path / field).ToString());
    if (costliest_.size() > kCostliestShown) costliest_.erase(std::prev(costliest_.end()));
  }

  FieldErrors& errors_;
  std::uint64_t total_ = 0;
  std::multimap<std::uint64_t, std::string, std::greater<>> costliest_;
};

template <typename Visitor>
void ForEachRule(const Site& site, Visitor visit) {
  for (std::size_t i = 0; i < site.node.rules.size(); ++i) {
    visit(site.node.rules[i], site.schema[kRulesKeyword].as_array()[i],
          site.path / kRulesKeyword / i);
  }
}

bool HasErrorWithin(const FieldPath& path, const FieldErrors& errors) {
  return std::ranges::any_of(
      errors, [&](const FieldError& error) { return error.field.starts_with(path.view()); });
}

}  // namespace

void CheckRuleTree(const Value& schema, const RuleNode& root, bool estimates, const FieldPath& path,
                   FieldErrors& errors) {
  const Site top{schema, root, path};
  if (Budget budget; !HasErrorWithin(path, errors)) {
    ForEachSite(top, [&](const Site& site) { CheckDefault(site, budget, errors); });
  }
  const bool has_bad_default = std::ranges::any_of(errors, [&](const FieldError& error) {
    return error.field.starts_with(path.view()) && absl::StrContains(error.field, ".default");
  });
  ForEachSite(top, [&](const Site& site) {
    ForEachRule(site, [&](const CompiledRule& rule, const Value& entry, const FieldPath& at) {
      CheckForm(rule.source, entry, site.schema, at, errors);
    });
  });
  if (has_bad_default) return;
  CostLedger ledger(errors);
  ForEachSite(top, [&](const Site& site) {
    if (site.node.rules.empty() || HasErrorWithin(site.path, errors)) return;
    ForEachRule(site, [&](const CompiledRule& rule, const Value& entry, const FieldPath& at) {
      CheckCompiled(rule, entry, site, at, errors);
      if (estimates) ledger.Add(rule, site, at);
    });
  });
  ledger.Close(path);
}

}  // namespace keelson::cel
