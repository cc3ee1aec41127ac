// SPDX-License-Identifier: Apache-2.0
#include "api/rbac/rbac.h"

#include <algorithm>

#include "keelson/rules/selector.h"

namespace keelson::rules {
namespace {

using rbac::v1::PolicyRule;
using rbac::v1::Subject;

template <typename Binding>
void DefaultBinding(Binding& binding) {
  if (binding.role_ref().api_group().empty()) {
    binding.mutable_role_ref()->set_api_group(std::string(kRbacGroup));
  }
  for (Subject& subject : *binding.mutable_subjects()) {
    if (subject.api_group().empty() && IsAnyOf(subject.kind(), {"User", "Group"})) {
      subject.set_api_group(std::string(kRbacGroup));
    }
  }
}

void ValidatePolicyRules(const List<PolicyRule>& rules, bool namespaced, const Field& root) {
  (root / "rules").Each(rules, [&](const PolicyRule& rule, const Field& field) {
    if (rule.verbs().empty()) (field / "verbs").Required("verbs must contain at least one value");
    if (rule.non_resource_urls().empty()) {
      if (rule.api_groups().empty())
        (field / "apiGroups").Required("resource rules must supply at least one api group");
      if (rule.resources().empty())
        (field / "resources").Required("resource rules must supply at least one resource");
      return;
    }
    const Field urls = field / "nonResourceURLs";
    const Value value = ShownValue(rule.non_resource_urls());
    if (namespaced) urls.Invalid(value, "namespaced rules cannot apply to non-resource URLs");
    if (!rule.api_groups().empty() || !rule.resources().empty() || !rule.resource_names().empty()) {
      urls.Invalid(value, "rules cannot apply to both regular resources and non-resource URLs");
    }
  });
}

void ValidateSubject(const Subject& subject, bool namespaced, const Field& field) {
  const bool named = (field / "name").Present(subject.name());
  if (!(field / "kind").OneOf(subject.kind(), {"ServiceAccount", "User", "Group"})) return;
  const bool account = subject.kind() == "ServiceAccount";
  if (account && named) (field / "name").Name(subject.name(), CheckDnsSubdomain);
  (field / "apiGroup").OneOf(subject.api_group(), {account ? "" : kRbacGroup});
  if (account && !namespaced) (field / "namespace").Present(subject.namespace_());
}

template <typename Binding>
void ValidateBinding(const Binding& binding, const Binding* old, bool namespaced,
                     const Field& root) {
  const rbac::v1::RoleRef& role = binding.role_ref();
  const Field field = root / "roleRef";
  (field / "apiGroup").OneOf(role.api_group(), {kRbacGroup});
  if (namespaced) {
    (field / "kind").OneOf(role.kind(), {"Role", "ClusterRole"});
  } else {
    (field / "kind").OneOf(role.kind(), {"ClusterRole"});
  }
  if ((field / "name").Present(role.name()))
    (field / "name").Name(role.name(), CheckPathSegmentName);
  (root / "subjects").Each(binding.subjects(), [&](const Subject& subject, const Field& at) {
    ValidateSubject(subject, namespaced, at);
  });
  if (old != nullptr && !Equal(role, old->role_ref())) field.Invalid(role, "cannot change roleRef");
}

}  // namespace

void AddRbacDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<rbac::v1::RoleBinding>(DefaultBinding<rbac::v1::RoleBinding>);
  builder.AddDefaults<rbac::v1::ClusterRoleBinding>(DefaultBinding<rbac::v1::ClusterRoleBinding>);
}

void ValidateRole(const rbac::v1::Role& role, const rbac::v1::Role* /*old*/, const Field& root) {
  ValidatePolicyRules(role.rules(), /*namespaced=*/true, root);
}

void ValidateClusterRole(const rbac::v1::ClusterRole& role, const rbac::v1::ClusterRole* old,
                         const Field& root) {
  ValidatePolicyRules(role.rules(), /*namespaced=*/false, root);
  if (!role.has_aggregation_rule()) return;
  const auto& selectors = role.aggregation_rule().cluster_role_selectors();
  const Field field = root / "aggregationRule" / "clusterRoleSelectors";
  if (selectors.empty())
    field.Required("at least one clusterRoleSelector required if aggregationRule is non-nil");
  const bool any_values =
      old != nullptr &&
      !std::ranges::all_of(old->aggregation_rule().cluster_role_selectors(), IsValidSelector);
  field.Each(selectors, [any_values](const meta::v1::LabelSelector& selector, const Field& at) {
    ValidateSelector(selector, any_values, at);
    if (!IsValidSelector(selector)) at.Invalid(selector, "invalid label selector.");
  });
}

void ValidateRoleBinding(const rbac::v1::RoleBinding& binding, const rbac::v1::RoleBinding* old,
                         const Field& root) {
  ValidateBinding(binding, old, /*namespaced=*/true, root);
}

void ValidateClusterRoleBinding(const rbac::v1::ClusterRoleBinding& binding,
                                const rbac::v1::ClusterRoleBinding* old, const Field& root) {
  ValidateBinding(binding, old, /*namespaced=*/false, root);
}

}  // namespace keelson::rules
