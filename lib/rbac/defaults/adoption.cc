// SPDX-License-Identifier: Apache-2.0
#include "rbac/defaults/adoption.h"

#include <algorithm>

#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/stores.h"
#include "rbac/defaults/objects.h"

namespace keelson::rbac {
namespace {

using v1::ClusterRole;

constexpr const char* kUserRoles[] = {"view", "edit", "admin"};

const ClusterRole& DefaultClusterRole(const std::string& name) {
  const auto& all = DefaultObjects(KindOf<ClusterRole>());
  return std::ranges::find(all, name, &DefaultObject::key)->object.As<ClusterRole>();
}

void AddDefaultMarks(ClusterRole& role) {
  const ObjectMeta& marked = DefaultClusterRole(role.metadata().name()).metadata();
  role.mutable_metadata()->mutable_labels()->insert(marked.labels().begin(), marked.labels().end());
  role.mutable_metadata()->mutable_annotations()->insert(marked.annotations().begin(),
                                                         marked.annotations().end());
}

bool IsAdopted(const ClusterRole& role) {
  return role.metadata().labels().contains(kBootstrapLabel) && role.has_aggregation_rule();
}

absl::StatusOr<bool> HasOwnRules(const rest::Call& call, const ClusterRole& role, Store& roles) {
  if (IsAdopted(role)) return false;
  KEELSON_ASSIGN_OR_RETURN(const StorageFacts facts, roles.Facts(call));
  return facts.modified_index != facts.creation_index || !role.metadata().managed_fields().empty();
}

absl::StatusOr<bool> IsAnyEdited(const Context& ctx, Store& roles) {
  for (const char* name : kUserRoles) {
    const rest::Call call = SystemCall(ctx, "", name);
    const auto stored = roles.Get(call, {});
    if (IsNotFound(stored.status())) continue;
    KEELSON_RETURN_IF_ERROR(stored.status());
    KEELSON_ASSIGN_OR_RETURN(const auto object, stored->object());
    const absl::StatusOr<bool> edited = HasOwnRules(call, object->As<ClusterRole>(), roles);
    if (!edited.ok() || *edited) return edited;
  }
  return false;
}

absl::Status AdoptRole(const Context& ctx, const std::string& name, Store& roles) {
  const rest::Call call = SystemCall(ctx, "", name);
  const auto adopt = [&](const Object* current) -> absl::StatusOr<Object> {
    ClusterRole role = current->As<ClusterRole>();
    // Another server may have taken an edit since.
    KEELSON_ASSIGN_OR_RETURN(const bool edited, HasOwnRules(call, role, roles));
    if (edited || IsAdopted(role)) return *current;
    AddDefaultMarks(role);
    role.mutable_aggregation_rule()->MergeFrom(DefaultClusterRole(name).aggregation_rule());
    return Object(std::move(role));
  };
  const absl::Status status =
      roles.MakeSubresource({.self_contained = true})->Update(call, adopt, {}).status();
  return IsNotFound(status) ? absl::OkStatus() : status;
}

}  // namespace

absl::Status AdoptPlainRoles(const Context& ctx, Store& cluster_roles) {
  KEELSON_ASSIGN_OR_RETURN(const bool edited, IsAnyEdited(ctx, cluster_roles));
  if (edited) return absl::OkStatus();
  for (const char* name : kUserRoles) {
    KEELSON_RETURN_IF_ERROR(AdoptRole(ctx, name, cluster_roles));
  }
  return absl::OkStatus();
}

}  // namespace keelson::rbac
