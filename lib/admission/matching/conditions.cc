// SPDX-License-Identifier: Apache-2.0
#include "admission/matching/conditions.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/admission.h"

namespace keelson::admission {
namespace {

constexpr int kMaxMatchConditions = 64;

std::string UncompiledCondition(const std::string& name, const absl::Status& why) {
  return Cat("match condition ", Quote(name), ": ", why.message());
}

}  // namespace

MatchConditions::MatchConditions(const MatchConditionList& conditions,
                                 const cel::Declarations& declarations) {
  for (const auto& condition : conditions) {
    conditions_.push_back(
        {condition.name(), condition.expression(),
         cel::CompileExpression(condition.expression(), declarations, {cel::Type::Bool()})});
  }
}

absl::Status MatchConditions::fault() const {
  for (const Condition& condition : conditions_) {
    if (condition.program.ok()) continue;
    return absl::InvalidArgumentError(
        UncompiledCondition(condition.name, condition.program.status()));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> MatchConditions::Evaluate(const Context& ctx,
                                               std::span<const cel::Binding> bindings) const {
  cel::Budget budget{cel::Budget::kPerMatchConditions};
  std::vector<std::string> failures;
  bool all_hold = true;
  // Kubernetes charges for those after a false one too.
  for (const Condition& condition : conditions_) {
    if (!condition.program.ok()) {
      failures.push_back(UncompiledCondition(condition.name, condition.program.status()));
      continue;
    }
    const absl::StatusOr<cel::Datum> result = condition.program->Evaluate(ctx, bindings, budget);
    if (budget.left < 0) {
      return absl::ResourceExhaustedError(
          Cat("validation failed due to running out of cost budget, at match condition ",
              Quote(condition.name), ": the limit is ", cel::Budget::kPerMatchConditions));
    }
    if (!result.ok()) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      failures.push_back(Cat("expression '", Abbreviate(condition.expression),
                             "' resulted in error: ", result.status().message()));
    } else if (result->kind() == cel::Datum::Kind::kBool && !result->as_bool()) {
      all_hold = false;
    }
  }
  if (!all_hold || failures.empty()) return all_hold;
  return absl::InvalidArgumentError(
      failures.size() == 1 ? failures.front() : Cat("[", absl::StrJoin(failures, ", "), "]"));
}

void ValidateMatchConditions(const MatchConditionList& conditions,
                             const cel::Declarations& declarations, const rules::Field& field) {
  field.MaxItems(conditions.size(), kMaxMatchConditions);
  absl::flat_hash_set<std::string> names;
  field.Each(conditions, [&](const auto& condition, const rules::Field& item) {
    const std::string expression(absl::StripAsciiWhitespace(condition.expression()));
    if ((item / "expression").Present(expression)) {
      const auto program = cel::CompileExpression(expression, declarations, {cel::Type::Bool()});
      if (!program.ok()) {
        (item / "expression").Invalid(expression, ToStd(program.status().message()));
      }
    }
    if (!(item / "name").Present(condition.name())) return;
    (item / "name").Name(condition.name(), CheckQualifiedName);
    (item / "name").Unique(condition.name(), names);
  });
}

}  // namespace keelson::admission
