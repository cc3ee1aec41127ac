// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/compiled.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/admission.h"

namespace keelson::admission {
namespace {

absl::StatusOr<CompiledBinding::ParamRef> ReadParamRef(
    const admissionregistration::v1::ParamRef& ref) {
  if (ref.name().empty() != ref.has_selector()) {
    return absl::InvalidArgumentError("spec.paramRef needs either a name or a selector");
  }
  absl::StatusOr<LabelSelector> labels = LabelSelector::From(ref.selector());
  if (!labels.ok()) {
    return absl::InvalidArgumentError(Cat("spec.paramRef.selector: ", labels.status().message()));
  }
  return CompiledBinding::ParamRef{{ref.namespace_(), ref.name()},
                                   *std::move(labels),
                                   ref.parameter_not_found_action() != "Allow"};
}

std::string FallbackMessage(const admissionregistration::v1::Validation& validation) {
  const std::string message = Trimmed(validation.message());
  return message.empty() ? Cat("failed expression: ", Trimmed(validation.expression())) : message;
}

}  // namespace

std::string Trimmed(std::string_view text) {
  return std::string(absl::StripAsciiWhitespace(ToAbsl(text)));
}

CompiledPolicy::CompiledPolicy(const StoredPolicy& policy)
    : name(policy.metadata().name()),
      ignores_failures(policy.spec().failure_policy() == "Ignore"),
      conditions(policy.spec().match_conditions(),
                 cel::DeclareAdmissionVariables(policy.spec().has_param_kind())) {
  const PolicySpec& spec = policy.spec();
  if (spec.has_param_kind()) {
    param_kind = GroupVersionKind::From(spec.param_kind().api_version(), spec.param_kind().kind());
  }
  if (!spec.match_constraints().resource_rules().empty()) matcher.emplace(spec.match_constraints());
  malformed = !conditions.fault().ok() || (matcher && !matcher->fault().ok());

  const auto keep = [this](const FieldPath& path, const std::string& text,
                           absl::StatusOr<cel::Program> program) {
    if (program.ok()) return PolicyExpression{text, std::move(program)};
    malformed = true;
    return PolicyExpression{
        text, absl::InvalidArgumentError(
                  Cat(path.view(), " '", Abbreviate(text), "': ", program.status().message()))};
  };
  cel::PolicyCompiler compiler(spec.has_param_kind(), !spec.variables().empty());
  for (int i = 0; const auto& variable : spec.variables()) {
    variables[variable.name()] =
        keep(FieldPath("spec.variables") / i++ / "expression", variable.expression(),
             compiler.AddVariable(variable.name(), variable.expression()));
  }
  for (int i = 0; const auto& one : spec.validations()) {
    const FieldPath path = FieldPath("spec.validations") / i++;
    validations.push_back({.condition = keep(path / "expression", one.expression(),
                                             compiler.CompileValidation(one.expression())),
                           .message = FallbackMessage(one),
                           .reason = one.reason()});
    if (const std::string& text = one.message_expression(); !text.empty()) {
      validations.back().message_expression =
          keep(path / "messageExpression", text, compiler.CompileMessage(text));
    }
  }
  for (int i = 0; const auto& one : spec.audit_annotations()) {
    const std::string& text = one.value_expression();
    annotations.push_back(
        {one.key(), keep(FieldPath("spec.auditAnnotations") / i++ / "valueExpression", text,
                         compiler.CompileAnnotation(text))});
  }
}

CompiledBinding::CompiledBinding(const StoredBinding& binding)
    : name(binding.metadata().name()),
      policy_name(binding.spec().policy_name()),
      matcher(binding.spec().match_resources()),
      denies(rules::Contains(binding.spec().validation_actions(), "Deny")),
      warns(rules::Contains(binding.spec().validation_actions(), "Warn")),
      audits(rules::Contains(binding.spec().validation_actions(), "Audit")),
      fault(matcher.fault()) {
  if (!denies && !warns && !audits) {
    fault.Update(absl::InvalidArgumentError("spec.validationActions needs Deny, Warn or Audit"));
  }
  if (!binding.spec().has_param_ref()) return;
  absl::StatusOr<ParamRef> read = ReadParamRef(binding.spec().param_ref());
  fault.Update(read.status());
  if (read.ok()) param_ref = *std::move(read);
}

}  // namespace keelson::admission
