// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "admission/policy/validation.h"
#include "keelson/admission/policy.h"

namespace keelson::admission {
namespace {

Value::Array PolicyCells(const Object& object) {
  const PolicySpec& spec = object.As<StoredPolicy>().spec();
  const auto& kind = spec.param_kind();
  return {spec.validations_size(),
          spec.has_param_kind() ? Cat(kind.api_version(), "/", kind.kind()) : "<unset>"};
}

std::string DescribeParamRef(const admissionregistration::v1::ParamRef& ref) {
  if (!ref.name().empty()) {
    return Cat(ref.namespace_().empty() ? "*" : ref.namespace_(), "/", ref.name());
  }
  const absl::StatusOr<LabelSelector> selector = LabelSelector::From(ref.selector());
  return selector.ok() ? selector->ToString() : "<error>";
}

Value::Array BindingCells(const Object& object) {
  const auto& spec = object.As<StoredBinding>().spec();
  return {spec.policy_name(),
          spec.has_param_ref() ? DescribeParamRef(spec.param_ref()) : "<unset>"};
}

template <typename T>
rest::WriteRules RulesOf(void (*validate)(const T&, const T* old, const rules::Field& root)) {
  return {.unconditional_update = false,
          .validate = [validate](const rest::Call& /*call*/, const Object& object,
                                 const Object* old, FieldErrors& errors) {
            validate(object.As<T>(), old != nullptr ? &old->As<T>() : nullptr,
                     rules::Field(errors));
          }};
}

template <typename T>
ResourceDefinition DefineWithSpec(rest::WriteRules write, rest::Table table) {
  write.raises_generation = [](const Object& object, const Object& old) {
    return !Equal(object.As<T>().spec(), old.As<T>().spec());
  };
  table.columns.back().type = "string";
  return {.kind = KindOf<T>(),
          .strategy = {.write = std::move(write), .storage = {.former_version = "v1beta1"}},
          .table = std::move(table)};
}

}  // namespace

ResourceDefinition ValidatingAdmissionPolicies() {
  ResourceDefinition definition = DefineWithSpec<StoredPolicy>(
      RulesOf(ValidateAdmissionPolicy),
      NameAndAgeTable({{"Validations", "integer"}, {"ParamKind"}}, PolicyCells));
  definition.status = StatusRules{.metadata = StatusRules::Metadata::kIgnored,
                                  .write = RulesOf(ValidateAdmissionPolicyStatus)};
  return definition;
}

ResourceDefinition ValidatingAdmissionPolicyBindings() {
  return DefineWithSpec<StoredBinding>(
      RulesOf(ValidatePolicyBinding),
      NameAndAgeTable({{"PolicyName"}, {"ParamRef"}}, BindingCells));
}

}  // namespace keelson::admission
