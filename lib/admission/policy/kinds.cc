// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "admission/policy/validation.h"
#include "base/strings.h"
#include "keelson/admission/policy.h"

namespace keelson::admission {
namespace {

Value ParamKindCell(const StoredPolicy& policy) {
  if (!policy.spec().has_param_kind()) return "<unset>";
  return Cat(policy.spec().param_kind().api_version(), "/", policy.spec().param_kind().kind());
}

std::string DescribeParamRef(const admissionregistration::v1::ParamRef& ref) {
  if (!ref.name().empty()) {
    return Cat(ref.namespace_().empty() ? "*" : ref.namespace_(), "/", ref.name());
  }
  const absl::StatusOr<LabelSelector> selector = LabelSelector::From(ref.selector());
  return selector.ok() ? selector->ToString() : "<error>";
}

Value ParamRefCell(const StoredBinding& binding) {
  return binding.spec().has_param_ref() ? DescribeParamRef(binding.spec().param_ref()) : "<unset>";
}

}  // namespace

ResourceDefinition ValidatingAdmissionPolicies() {
  ResourceDefinition definition = Resource<StoredPolicy>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .require_version = true,
      .raises_generation = SpecChanged<StoredPolicy>,
      .write = {.validate = ValidateAdmissionPolicy},
      .status = {.validate = ValidateAdmissionPolicyStatus},
      .table = {NameColumn(),
                {{"Validations", "integer"},
                 [](const StoredPolicy& p) { return p.spec().validations_size(); }},
                {{"ParamKind"}, ParamKindCell},
                AgeColumn()},
  };
  definition.strategy.qualified_finalizers = false;
  definition.status->metadata = StatusRules::Metadata::kIgnored;
  return definition;
}

ResourceDefinition ValidatingAdmissionPolicyBindings() {
  ResourceDefinition definition = Resource<StoredBinding>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta1",
      .require_version = true,
      .raises_generation = SpecChanged<StoredBinding>,
      .write = {.validate = ValidatePolicyBinding},
      .table = {NameColumn(),
                {{"PolicyName"}, [](const StoredBinding& b) { return b.spec().policy_name(); }},
                {{"ParamRef"}, ParamRefCell},
                AgeColumn()},
  };
  definition.strategy.qualified_finalizers = false;
  return definition;
}

}  // namespace keelson::admission
