// SPDX-License-Identifier: Apache-2.0
//
// What the expressions of admission webhooks and policies can read, and how they are compiled. A
// server runs them, and a controller checks their types.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "keelson/cel/program.h"

namespace keelson::cel {

// `object`, `oldObject`, `request`, `namespaceObject`, `authorizer` and
// `authorizer.requestResource`, and `params` if asked for. The two objects and `params` are kDyn.
Declarations DeclareAdmissionVariables(bool with_params = false);

// An expression whose type is exactly one of `results`; with none, any.
//
// InvalidArgument: "compilation failed: ..." or "must evaluate to ...".
absl::StatusOr<Program> CompileExpression(std::string_view expression,
                                          const Declarations& declarations,
                                          std::initializer_list<Type> results);

// Compiles the expressions of one ValidatingAdmissionPolicy, each of which sees the variables that
// were added before it. Errors are those of CompileExpression. For one thread at a time.
class PolicyCompiler {
 public:
  // Whether the policy has a `paramKind`, and any `variables`.
  PolicyCompiler(bool has_params, bool has_variables);

  // With no `variables`, as match conditions have them. Edit them to give `object` a type.
  Declarations& declarations() { return declarations_; }

  // One that does not compile is still declared.
  absl::StatusOr<Program> AddVariable(const std::string& name, std::string_view expression);

  absl::StatusOr<Program> CompileValidation(std::string_view expression) const;
  absl::StatusOr<Program> CompileMessage(std::string_view expression) const;
  absl::StatusOr<Program> CompileAnnotation(std::string_view expression) const;

  // All that the expression can use.
  Declarations DeclarationsFor(std::string_view expression) const;

 private:
  Declarations declarations_;
  bool has_variables_;
  absl::flat_hash_map<std::string, Type> variables_;
};

}  // namespace keelson::cel
