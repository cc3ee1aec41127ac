// SPDX-License-Identifier: Apache-2.0
#include "controllers/policy_status/type_check.h"

#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/cel/admission.h"
#include "keelson/meta/field_error.h"

namespace keelson {

admissionregistration::v1::TypeChecking TypeCheckPolicy(
    const admissionregistration::v1::ValidatingAdmissionPolicySpec& spec,
    const std::map<GroupVersionKind, cel::Type>& objects, const cel::Type& params) {
  std::vector<std::pair<std::string, cel::PolicyCompiler>> compilers;
  for (const auto& [gvk, type] : objects) {
    cel::PolicyCompiler compiler(spec.has_param_kind(), !spec.variables().empty());
    compiler.declarations()["object"] = type;
    compiler.declarations()["oldObject"] = type;
    if (spec.has_param_kind()) compiler.declarations()["params"] = params;
    for (const auto& variable : spec.variables())
      compiler.AddVariable(variable.name(), variable.expression()).IgnoreError();
    compilers.emplace_back(gvk.ToString(), std::move(compiler));
  }

  admissionregistration::v1::TypeChecking result;
  const auto check = [&](const FieldPath& path, const std::string& expression) {
    if (expression.empty()) return;
    std::string problems;
    for (const auto& [kind, compiler] : compilers) {
      const auto program = cel::Program::Compile(expression, compiler.DeclarationsFor(expression));
      if (program.ok()) continue;
      Append(problems, problems.empty() ? "" : "\n", kind, ": ",
             Abbreviate(ToStd(program.status().message()), 1024), "\n");
    }
    if (problems.empty()) return;
    auto& warning = *result.add_expression_warnings();
    warning.set_field_ref(path.ToString());
    warning.set_warning(problems);
  };
  for (int i = 0; const auto& validation : spec.validations()) {
    const FieldPath path = FieldPath("spec.validations") / i++;
    check(path / "expression", validation.expression());
    check(path / "messageExpression", validation.message_expression());
  }
  return result;
}

}  // namespace keelson
