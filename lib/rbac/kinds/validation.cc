// SPDX-License-Identifier: Apache-2.0
#include "rbac/kinds/validation.h"

#include <algorithm>

#include "keelson/rules/selector.h"

namespace keelson::rbac {
namespace {

using v1::PolicyRule;
using v1::Subject;

void ValidatePolicyRules(const rules::List<PolicyRule>& rules, bool namespaced, const Field& root) {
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
    const Value value = rules::ShownValue(rule.non_resource_urls());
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
  const v1::RoleRef& role = binding.role_ref();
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

void ValidateRole(const v1::Role& role, const v1::Role* /*old*/, const Field& root) {
  ValidatePolicyRules(role.rules(), /*namespaced=*/true, root);
}

void ValidateClusterRole(const v1::ClusterRole& role, const v1::ClusterRole* old,
                         const Field& root) {
  ValidatePolicyRules(role.rules(), /*namespaced=*/false, root);
  if (!role.has_aggregation_rule()) return;
  const auto& selectors = role.aggregation_rule().cluster_role_selectors();
  const Field field = root / "aggregationRule" / "clusterRoleSelectors";
  if (selectors.empty())
    field.Required("at least one clusterRoleSelector required if aggregationRule is non-nil");
  const bool any_values =
      old != nullptr && !std::ranges::all_of(old->aggregation_rule().cluster_role_selectors(),
                                             rules::IsValidSelector);
  field.Each(selectors, [any_values](const meta::v1::LabelSelector& selector, const Field& at) {
    rules::ValidateSelector(selector, any_values, at);
    if (!rules::IsValidSelector(selector)) at.Invalid(selector, "invalid label selector.");
  });
}

void ValidateRoleBinding(const v1::RoleBinding& binding, const v1::RoleBinding* old,
                         const Field& root) {
  ValidateBinding(binding, old, /*namespaced=*/true, root);
}

void ValidateClusterRoleBinding(const v1::ClusterRoleBinding& binding,
                                const v1::ClusterRoleBinding* old, const Field& root) {
  ValidateBinding(binding, old, /*namespaced=*/false, root);
}

}  // namespace keelson::rbac
