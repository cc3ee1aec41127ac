// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rbac {

using rules::Field;

inline constexpr std::string_view kRbacGroup = "rbac.authorization.k8s.io";

void ValidateRole(const v1::Role& role, const v1::Role* old, const Field& root);
void ValidateClusterRole(const v1::ClusterRole& role, const v1::ClusterRole* old,
                         const Field& root);
void ValidateRoleBinding(const v1::RoleBinding& binding, const v1::RoleBinding* old,
                         const Field& root);
void ValidateClusterRoleBinding(const v1::ClusterRoleBinding& binding,
                                const v1::ClusterRoleBinding* old, const Field& root);

}  // namespace keelson::rbac
