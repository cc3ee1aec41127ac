// SPDX-License-Identifier: Apache-2.0
//
// Policies and bindings, ready to be evaluated. What was stored need not be valid, or have its
// defaults. Both are immutable and thread-safe.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "admission/matching/conditions.h"
#include "admission/matching/matcher.h"
#include "admission/policy/kinds.h"

namespace keelson::admission {

struct PolicyExpression {
  std::string text;
  // An error names the expression's place in its policy.
  absl::StatusOr<cel::Program> program;
};

struct CompiledPolicy {
  struct Validation {
    PolicyExpression condition;
    std::optional<PolicyExpression> message_expression;
    // For when there is no such expression, or it gives nothing usable.
    std::string message;
    std::string reason;
  };
  struct Annotation {
    std::string key;
    PolicyExpression value;
  };

  explicit CompiledPolicy(const StoredPolicy& policy);

  std::string name;
  bool ignores_failures = false;
  std::optional<GroupVersionKind> param_kind;
  // Nothing if it has no rules, and so is for no request.
  std::optional<Matcher> matcher;
  MatchConditions conditions;
  absl::flat_hash_map<std::string, PolicyExpression> variables;
  std::vector<Validation> validations;
  std::vector<Annotation> annotations;
  // Some part does not compile.
  bool malformed = false;
};

struct CompiledBinding {
  struct ParamRef {
    // With no name, `labels` selects.
    ObjectKey key;
    LabelSelector labels;
    bool required = true;
  };

  explicit CompiledBinding(const StoredBinding& binding);

  std::string name;
  std::string policy_name;
  Matcher matcher;
  std::optional<ParamRef> param_ref;
  bool denies = false;
  bool warns = false;
  bool audits = false;
  // Why it cannot be used, if so.
  absl::Status fault;
};

// Without the white space around it.
std::string Trimmed(std::string_view text);

}  // namespace keelson::admission
