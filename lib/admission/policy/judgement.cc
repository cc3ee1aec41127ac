// SPDX-License-Identifier: Apache-2.0
#include "admission/policy/judgement.h"

#include "admission/audit.h"
#include "admission/policy/params.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::admission {
namespace {

std::string NameOfPolicy(const CompiledPolicy& policy, const CompiledBinding* binding) {
  return Cat("ValidatingAdmissionPolicy '", policy.name, "'",
             binding == nullptr ? "" : Cat(" with binding '", binding->name, "'"));
}

Reason ReasonNamed(std::string_view name) {
  for (const Reason reason : {Reason::kForbidden, Reason::kRequestEntityTooLarge}) {
    if (ReasonName(reason) == name) return reason;
  }
  return Reason::kInvalid;
}

}  // namespace

absl::Status PolicyJudgement::Consult(const CompiledPolicy& policy,
                                      const CompiledBinding& binding) {
  if (!policy.matcher) return absl::OkStatus();
  if (subject_.request().operation == AdmissionRequest::kDelete &&
      (policy.malformed || !binding.fault.ok())) {
    return absl::OkStatus();
  }
  const auto version = policy.matcher->Match(subject_);
  if (version.ok() && !version->has_value()) return absl::OkStatus();
  const auto bound = binding.matcher.Match(subject_);
  const bool is_unbound = bound.ok() && !bound->has_value();
  if (!version.ok()) {
    return is_unbound ? absl::OkStatus() : Misconfigured(policy, nullptr, version.status());
  }
  // Kubernetes fails for want of the kind even outside the binding's resources.
  const absl::StatusOr<const Kind*> resource = FindParamResource(subject_, policy);
  if (!resource.ok()) return Misconfigured(policy, nullptr, resource.status());
  if (is_unbound) return absl::OkStatus();
  if (!bound.ok()) return Misconfigured(policy, &binding, bound.status());
  if (!binding.fault.ok()) return Misconfigured(policy, &binding, binding.fault);
  const absl::StatusOr<std::vector<Value>> params = CollectParams(subject_, *resource, binding);
  if (!params.ok()) return Misconfigured(policy, &binding, params.status());
  return params->empty() ? absl::OkStatus() : Evaluate(policy, binding, **version, *params);
}

absl::Status PolicyJudgement::Evaluate(const CompiledPolicy& policy, const CompiledBinding& binding,
                                       const ServedVersion& version,
                                       const std::vector<Value>& params) {
  absl::StatusOr<Variables> inputs =
      Variables::Create(subject_, version, Variables::kWithNamespace);
  if (!inputs.ok()) return Misconfigured(policy, nullptr, inputs.status());
  for (const Value& param : params) {
    inputs->Set("params", cel::Datum::View(param));
    const PolicyOutcome outcome = EvaluatePolicy(subject_.ctx(), policy, *inputs);
    KEELSON_RETURN_IF_ERROR(subject_.ctx().status());
    Act(policy, binding, outcome);
  }
  return absl::OkStatus();
}

void PolicyJudgement::Act(const CompiledPolicy& policy, const CompiledBinding& binding,
                          const PolicyOutcome& outcome) {
  const AdmissionRequest& request = subject_.request();
  for (const PolicyOutcome::Failure& failure : outcome.failures) {
    if (binding.denies) Deny(policy, &binding, failure.message, failure.reason);
    if (binding.warns) {
      request.call.Warn(
          Cat("Validation failed for ", NameOfPolicy(policy, &binding), ": ", failure.message));
    }
    if (!binding.audits) continue;
    Value& audited = audited_.emplace_back(Value::Map{{"policy", policy.name},
                                                      {"binding", binding.name},
                                                      {"expressionIndex", failure.index},
                                                      {"message", failure.message}});
    Value::Array& actions = audited.Ensure("validationActions").mutable_array();
    if (binding.denies) actions.emplace_back("Deny");
    if (binding.warns) actions.emplace_back("Warn");
    actions.emplace_back("Audit");
  }
  if (binding.audits && !outcome.failures.empty()) {
    AddAuditAnnotation(logger_, request, subject_.name(),
                       "validation.policy.admission.k8s.io/validation_failure",
                       ToJson(Value(audited_)));
  }
  for (const std::string& error : outcome.annotation_errors) Deny(policy, &binding, error);
  for (const auto& [key, value] : outcome.annotations) {
    AddAuditAnnotation(logger_, request, subject_.name(), Cat(policy.name, "/", key), value);
  }
}

absl::Status PolicyJudgement::Misconfigured(const CompiledPolicy& policy,
                                            const CompiledBinding* binding,
                                            const absl::Status& why) {
  if (!policy.ignores_failures) {
    Deny(policy, binding,
         Cat("failed to configure ", binding == nullptr ? "policy: " : "binding: ", why.message()));
  }
  return subject_.ctx().status();
}

void PolicyJudgement::Deny(const CompiledPolicy& policy, const CompiledBinding* binding,
                           std::string_view why, std::string_view reason) {
  if (!verdict_.ok()) return;
  const std::string message = Cat(NameOfPolicy(policy, binding), " denied request: ", why);
  const std::string_view name = subject_.name().empty() ? "Unknown" : subject_.name();
  meta::v1::Status status =
      ToApiStatus(ForbiddenError(subject_.requested().resource.group_resource(), name, message));
  const meta::v1::Status model = ToApiStatus(MakeError(ReasonNamed(reason), message));
  status.set_reason(model.reason());
  status.set_code(model.code());
  status.mutable_details()->add_causes()->set_message(message);
  verdict_ = FromApiStatus(status);
}

}  // namespace keelson::admission
