// SPDX-License-Identifier: Apache-2.0
#include "rbac/kinds/kinds.h"

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/server/resource.h"
#include "rbac/kinds/validation.h"

namespace keelson::rbac {
namespace {

std::string ListSubjects(const rules::List<v1::Subject>& subjects, std::string_view kind) {
  std::vector<std::string> names;
  for (const v1::Subject& subject : subjects) {
    if (subject.kind() != kind) continue;
    names.push_back(kind == "ServiceAccount" ? Cat(subject.namespace_(), "/", subject.name())
                                             : subject.name());
  }
  return absl::StrJoin(names, ", ");
}

template <typename T>
ResourceDefinition DefineRole(void (*validate)(const T&, const T* old, const rules::Field& root)) {
  return Resource<T>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .create_on_update = true,
      .write = {.validate = validate},
  };
}

template <typename T>
ResourceDefinition DefineBinding(void (*validate)(const T&, const T* old,
                                                  const rules::Field& root)) {
  return Resource<T>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .create_on_update = true,
      .write = {.validate = validate},
      .table = {NameColumn(),
                {{"Role"},
                 [](const T& b) { return Cat(b.role_ref().kind(), "/", b.role_ref().name()); }},
                AgeColumn(),
                {Wide("Users"), [](const T& b) { return ListSubjects(b.subjects(), "User"); }},
                {Wide("Groups"), [](const T& b) { return ListSubjects(b.subjects(), "Group"); }},
                {Wide("ServiceAccounts"),
                 [](const T& b) { return ListSubjects(b.subjects(), "ServiceAccount"); }}},
  };
}

}  // namespace

std::vector<ResourceDefinition> DefineRbacKinds() {
  return {DefineRole<v1::Role>(ValidateRole), DefineRole<v1::ClusterRole>(ValidateClusterRole),
          DefineBinding<v1::RoleBinding>(ValidateRoleBinding),
          DefineBinding<v1::ClusterRoleBinding>(ValidateClusterRoleBinding)};
}

}  // namespace keelson::rbac
