// SPDX-License-Identifier: Apache-2.0
#include "api/rbac/defaults.h"

#include "keelson/api/rbac/v1/types.pb.h"

namespace keelson::rules {
namespace {

template <typename Binding>
void DefaultBinding(Binding& binding) {
  const std::string& group = KindOf<Binding>().gvk.group;
  if (binding.role_ref().api_group().empty()) binding.mutable_role_ref()->set_api_group(group);
  for (rbac::v1::Subject& subject : *binding.mutable_subjects()) {
    if (subject.api_group().empty() && (subject.kind() == "User" || subject.kind() == "Group")) {
      subject.set_api_group(group);
    }
  }
}

}  // namespace

void AddRbacDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<rbac::v1::RoleBinding>(DefaultBinding<rbac::v1::RoleBinding>);
  builder.AddDefaults<rbac::v1::ClusterRoleBinding>(DefaultBinding<rbac::v1::ClusterRoleBinding>);
}

}  // namespace keelson::rules
