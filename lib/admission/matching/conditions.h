// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/cel/program.h"
#include "keelson/rules/field.h"

namespace keelson::admission {

using MatchConditionList = rules::List<admissionregistration::v1::MatchCondition>;

// The `matchConditions` of a webhook or a policy, compiled. Immutable and thread-safe.
class MatchConditions {
 public:
  // One that does not compile fails each evaluation.
  MatchConditions(const MatchConditionList& conditions, const cel::Declarations& declarations);

  bool empty() const { return conditions_.empty(); }
  // Not OK if one does not compile, which only a stored one can. The message names it.
  absl::Status fault() const;

  // Whether all hold. One that is false outweighs the failures of others. An error is for the
  // failure policy to judge, unless `ctx` has ended.
  //
  // InvalidArgument: some failed; the message names them. ResourceExhausted: together they cost
  // more than cel::Budget::kPerMatchConditions.
  absl::StatusOr<bool> Evaluate(const Context& ctx, std::span<const cel::Binding> bindings) const;

 private:
  struct Condition {
    std::string name;
    std::string expression;
    absl::StatusOr<cel::Program> program;
  };

  std::vector<Condition> conditions_;
};

// For when they are written. `field` is the list's.
void ValidateMatchConditions(const MatchConditionList& conditions,
                             const cel::Declarations& declarations, const rules::Field& field);

}  // namespace keelson::admission
