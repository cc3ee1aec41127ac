// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/validation.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "admission/matching/conditions.h"
#include "admission/matching/rule_validation.h"
#include "admission/policy/compiled.h"
#include "admission/policy/field_ref.h"
#include "base/strings.h"
#include "keelson/cel/admission.h"

namespace keelson::admission {
namespace {

namespace registration = admissionregistration::v1;

constexpr std::string_view kNoExpression = "expression is not specified";

void ValidateNamedRule(const registration::NamedRuleWithOperations& rule,
                       const rules::Field& field) {
  absl::flat_hash_set<std::string> seen;
  (field / "resourceNames")
      .Each(rule.resource_names(), [&seen](const std::string& name, const rules::Field& item) {
        if (!name.empty()) item.Name(name, CheckPathSegmentName);
        item.Unique(name, seen);
      });
  ValidateRuleWithOperations(rule.rule_with_operations(), field);
}

void ValidateMatchResources(const registration::MatchResources& match, const rules::Field& field) {
  if (match.has_match_policy()) {
    (field / "matchPolicy").OneOf(match.match_policy(), {"Equivalent", "Exact"});
  }
  (field / "namespaceSelector").Selector(match.namespace_selector());
  (field / "objectSelector").Selector(match.object_selector());
  (field / "resourceRules").Each(match.resource_rules(), ValidateNamedRule);
  (field / "excludeResourceRules").Each(match.exclude_resource_rules(), ValidateNamedRule);
}

void ValidateParamKind(const registration::ParamKind& kind, const rules::Field& field) {
  if ((field / "kind").Present(kind.kind())) {
    (field / "kind").Name(absl::AsciiStrToLower(kind.kind()), CheckDns1035Label);
  }
  const rules::Field api_version = field / "apiVersion";
  if (!api_version.Present(kind.api_version())) return;
  if (std::ranges::count(kind.api_version(), '/') > 1) {
    return api_version.Invalid(kind.api_version(), "must be VERSION or GROUP/VERSION");
  }
  const GroupVersion parsed = GroupVersion::Parse(kind.api_version());
  if (!parsed.group.empty()) api_version.Name(parsed.group, CheckDnsSubdomain);
  api_version.Name(parsed.version, CheckDns1035Label);
}

void ReportCompilation(const absl::StatusOr<cel::Program>& program, std::string_view expression,
                       const rules::Field& field) {
  if (!program.ok()) field.Invalid(expression, ToStd(program.status().message()));
}

bool IsCelIdentifier(std::string_view name) {
  const auto is_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !absl::ascii_isdigit(name.front()) && std::ranges::all_of(name, is_word) &&
         !rules::IsAnyOf(
             name, {"true",     "false",   "null",      "in",       "as",  "break",  "const",
                    "continue", "else",    "for",       "function", "if",  "import", "let",
                    "loop",     "package", "namespace", "return",   "var", "void",   "while"});
}

void ValidateVariable(cel::PolicyCompiler& compiler, const registration::Variable& variable,
                      const rules::Field& field) {
  if ((field / "name").Present(Trimmed(variable.name()), "name is not specified") &&
      !IsCelIdentifier(variable.name())) {
    (field / "name").Invalid(variable.name(), "must be a valid CEL identifier");
  }
  if (!(field / "expression").Present(Trimmed(variable.expression()), kNoExpression)) {
    return;
  }
  ReportCompilation(compiler.AddVariable(variable.name(), variable.expression()),
                    variable.expression(), field / "expression");
}

// Returns whether the text is given, and not blank.
bool ValidateOptionalText(const std::string& text, const rules::Field& field) {
  if (!Trimmed(text).empty()) return true;
  if (!text.empty()) field.Invalid(text, "must be non-empty if specified");
  return false;
}

void ValidateValidation(const cel::PolicyCompiler& compiler,
                        const registration::Validation& validation, const rules::Field& field) {
  if (const std::string& text = validation.expression();
      (field / "expression").Present(Trimmed(text), kNoExpression)) {
    ReportCompilation(compiler.CompileValidation(text), text, field / "expression");
  }
  if (const std::string& text = validation.message_expression();
      ValidateOptionalText(text, field / "messageExpression")) {
    ReportCompilation(compiler.CompileMessage(text), text, field / "messageExpression");
  }
  if (ValidateOptionalText(validation.message(), field / "message") &&
      Trimmed(validation.message()).find_first_of("\r\n") != std::string::npos) {
    (field / "message").Invalid(validation.message(), "must not contain line breaks");
  }
  if (validation.has_reason()) {
    (field / "reason")
        .OneOf(validation.reason(), {"Forbidden", "Invalid", "RequestEntityTooLarge"});
  }
}

void ValidateAuditAnnotations(const cel::PolicyCompiler& compiler, const StoredPolicy& policy,
                              const rules::Field& field) {
  constexpr int kMaxAnnotations = 20;
  constexpr std::size_t kMaxExpressionBytes = 5 << 10;
  const auto& annotations = policy.spec().audit_annotations();
  if (annotations.size() > kMaxAnnotations) {
    field.Invalid(annotations.size(),
                  Cat("must not have more than ", kMaxAnnotations, " auditAnnotations"));
  }
  absl::flat_hash_set<std::string> keys;
  field.Each(annotations, [&](const auto& annotation, const rules::Field& item) {
    (item / "key").Name(Cat(policy.metadata().name(), "/", annotation.key()), CheckQualifiedName);
    (item / "key").Unique(annotation.key(), keys);
    const rules::Field value = item / "valueExpression";
    const std::string text = Trimmed(annotation.value_expression());
    if (text.size() > kMaxExpressionBytes) {
      value.Required(Cat("must not exceed ", kMaxExpressionBytes, " bytes in length"));
    } else if (value.Present(text, "valueExpression is not specified")) {
      ReportCompilation(compiler.CompileAnnotation(text), text, value);
    }
  });
}

void ValidatePolicyExpressions(const StoredPolicy& policy, const StoredPolicy* old,
                               const rules::Field& field) {
  const PolicySpec& spec = policy.spec();
  cel::PolicyCompiler compiler(spec.has_param_kind(), !spec.variables().empty());
  if (old == nullptr || !Equal(spec.param_kind(), old->spec().param_kind()) ||
      !rules::Same(spec.match_conditions(), old->spec().match_conditions())) {
    ValidateMatchConditions(spec.match_conditions(), compiler.declarations(),
                            field / "matchConditions");
  }
  (field / "variables").Each(spec.variables(), [&](const auto& variable, const rules::Field& item) {
    ValidateVariable(compiler, variable, item);
  });
  if (spec.validations().empty() && spec.audit_annotations().empty()) {
    for (const char* name : {"validations", "auditAnnotations"}) {
      (field / name).Required("validations or auditAnnotations must contain at least one item");
    }
  }
  (field / "validations").Each(spec.validations(), [&](const auto& one, const rules::Field& item) {
    ValidateValidation(compiler, one, item);
  });
  ValidateAuditAnnotations(compiler, policy, field / "auditAnnotations");
}

void ValidateParamRef(const registration::ParamRef& ref, const rules::Field& field) {
  if (!ref.name().empty()) (field / "name").Name(ref.name(), CheckPathSegmentName);
  (field / "selector").Selector(ref.selector());
  if (ref.name().empty() && !ref.has_selector())
    field.Required("one of name or selector must be specified");
  if (!ref.name().empty() && ref.has_selector()) {
    for (const char* name : {"name", "selector"}) {
      (field / name).Forbidden("name and selector are mutually exclusive");
    }
  }
  const rules::Field action = field / "parameterNotFoundAction";
  if (action.Present(ref.parameter_not_found_action())) {
    action.OneOf(ref.parameter_not_found_action(), {"Deny", "Allow"});
  }
}

void ValidateActions(const rules::List<std::string>& actions, const rules::Field& field) {
  if (actions.empty()) field.Required("at least one validation action is required");
  absl::flat_hash_set<std::string> seen;
  field.Each(actions, [&seen](const std::string& action, const rules::Field& item) {
    item.OneOf(action, {"Audit", "Deny", "Warn"});
    item.Unique(action, seen);
  });
  if (seen.contains("Deny") && seen.contains("Warn")) {
    field.Invalid(Value::Array(actions.begin(), actions.end()),
                  "must not contain both Deny and Warn");
  }
}

}  // namespace

void ValidateAdmissionPolicy(const StoredPolicy& policy, const StoredPolicy* old,
                             const rules::Field& root) {
  const PolicySpec& spec = policy.spec();
  if (old != nullptr && Equal(spec, old->spec())) return;
  const rules::Field field = root / "spec";
  if (spec.has_failure_policy()) {
    (field / "failurePolicy").OneOf(spec.failure_policy(), {"Fail", "Ignore"});
  }
  if (spec.has_param_kind()) ValidateParamKind(spec.param_kind(), field / "paramKind");
  const rules::Field constraints = field / "matchConstraints";
  if (spec.has_match_constraints()) {
    ValidateMatchResources(spec.match_constraints(), constraints);
    if (spec.match_constraints().resource_rules().empty()) {
      (constraints / "resourceRules").Required();
    }
  } else {
    constraints.Required();
  }
  ValidatePolicyExpressions(policy, old, field);
}

void ValidatePolicyBinding(const StoredBinding& binding, const StoredBinding* old,
                           const rules::Field& root) {
  const auto& spec = binding.spec();
  if (old != nullptr && Equal(spec, old->spec())) return;
  const rules::Field field = root / "spec";
  if ((field / "policyName").Present(spec.policy_name())) {
    (field / "policyName").Name(spec.policy_name(), CheckDnsSubdomain);
  }
  if (spec.has_param_ref()) ValidateParamRef(spec.param_ref(), field / "paramRef");
  if (spec.has_match_resources()) {
    ValidateMatchResources(spec.match_resources(), field / "matchResources");
  }
  ValidateActions(spec.validation_actions(), field / "validationActions");
}

void ValidateAdmissionPolicyStatus(const StoredPolicy& policy, const StoredPolicy* /*old*/,
                                   const rules::Field& root) {
  const rules::Field field = root / "status";
  ValidateConditions(policy.status().conditions(), (field / "conditions").path(), root.errors());
  (field / "typeChecking" / "expressionWarnings")
      .Each(policy.status().type_checking().expression_warnings(),
            [](const registration::ExpressionWarning& warning, const rules::Field& item) {
              (item / "warning").Present(warning.warning());
              const std::string path = Trimmed(warning.field_ref());
              if (!(item / "fieldRef").Present(path)) return;
              if (const std::string_view problem = FieldRefProblem(path); !problem.empty()) {
                (item / "fieldRef").Invalid(path, Cat("invalid JSONPath: ", problem));
              }
            });
}

}  // namespace keelson::admission
