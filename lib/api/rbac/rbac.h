// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/rules/field.h"
#include "keelson/runtime/scheme.h"

namespace keelson::rules {

inline constexpr std::string_view kRbacGroup = "rbac.authorization.k8s.io";

void AddRbacDefaults(Scheme::Builder& builder);

void ValidateRole(const rbac::v1::Role& role, const rbac::v1::Role* old, const Field& root);
void ValidateClusterRole(const rbac::v1::ClusterRole& role, const rbac::v1::ClusterRole* old,
                         const Field& root);
void ValidateRoleBinding(const rbac::v1::RoleBinding& binding, const rbac::v1::RoleBinding* old,
                         const Field& root);
void ValidateClusterRoleBinding(const rbac::v1::ClusterRoleBinding& binding,
                                const rbac::v1::ClusterRoleBinding* old, const Field& root);

}  // namespace keelson::rules
