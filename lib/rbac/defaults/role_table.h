// SPDX-License-Identifier: Apache-2.0
//
// The roles and bindings that Kubernetes 1.34 starts with, in short.
#pragma once

#include <string_view>
#include <vector>

namespace keelson::rbac {

// Each part is a list of words, and "core" is the group with no name. With no groups, `resources`
// are URLs.
struct Grant {
  std::string_view verbs;
  std::string_view groups;
  std::string_view resources;
  std::string_view names;
};

struct DefaultRole {
  std::string_view name;
  std::vector<Grant> grants;
  // Whom its binding is for: "user=NAME", "group=NAME", or "account=NAME" for a service account of
  // kube-system. With "nobody" the binding is empty, and with no word there is none.
  std::string_view subjects;
  // Empty for a ClusterRole.
  std::string_view namespace_name;
  // If not the role's own.
  std::string_view binding_name;
  // It holds the rules of the roles that are `part_of` it.
  bool aggregates = false;
  std::string_view part_of;
};

inline constexpr std::string_view kRead = "get list watch";
inline constexpr std::string_view kReadUpdate = "get list update watch";
inline constexpr std::string_view kReadAmend = "get list patch update watch";
inline constexpr std::string_view kReadCreate = "create get list watch";
inline constexpr std::string_view kReadDelete = "delete get list watch";
inline constexpr std::string_view kAmend = "patch update";
inline constexpr std::string_view kWrite = "create delete deletecollection patch update";
inline constexpr std::string_view kReadWrite =
    "create delete deletecollection get list patch update watch";
inline constexpr Grant kRecordEvents = {"create patch update", "core events.k8s.io", "events"};

// For people and their programs: admin, edit, view, and what everyone may do.
std::vector<DefaultRole> UserRoles();
// For the scheduler, the controller manager, nodes and add-ons.
std::vector<DefaultRole> ComponentRoles();
// For kube-controller-manager's controllers, when each runs as a service account of its own.
// Each `name` is the account's, and stands for the role "system:controller:NAME" that is bound to
// it.
std::vector<DefaultRole> ControllerRoles();

}  // namespace keelson::rbac
