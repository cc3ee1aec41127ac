// SPDX-License-Identifier: Apache-2.0
#include "rbac/policy.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/rules/field.h"
#include "keelson/server/stores.h"
#include "rbac/kinds/aggregation.h"

namespace keelson::rbac {
namespace {

using v1::ClusterRole;
using v1::ClusterRoleBinding;
using v1::Role;
using v1::RoleBinding;

bool ListsOrAll(const rules::List<std::string>& list, std::string_view text) {
  return rules::Contains(list, "*") || rules::Contains(list, text);
}

bool UrlMatches(std::string_view pattern, std::string_view path) {
  if (!pattern.ends_with('*')) return pattern == path;
  return path.starts_with(pattern.substr(0, pattern.find_last_not_of('*') + 1));
}

// A service account's namespace defaults to the binding's.
bool IsSubject(const v1::Subject& subject, const User& user, const std::string& home) {
  if (subject.kind() == "User") return subject.name() == user.name;
  if (subject.kind() == "Group") return IsInGroup(user, subject.name());
  const std::string& place = subject.namespace_().empty() ? home : subject.namespace_();
  return subject.kind() == "ServiceAccount" && !place.empty() &&
         user.name.ends_with(subject.name()) &&
         user.name == Cat("system:serviceaccount:", place, ":", subject.name());
}

// The role, if the binding applies to `user`.
template <typename Binding>
const v1::RoleRef* RoleFor(const Binding& binding, const User& user) {
  const bool applies = std::ranges::any_of(binding.subjects(), [&](const auto& subject) {
    return IsSubject(subject, user, binding.metadata().namespace_());
  });
  return applies ? &binding.role_ref() : nullptr;
}

const PolicyRules& RulesIn(const Object& role) {
  const auto* local = role.TryAs<Role>();
  return local != nullptr ? local->rules() : role.As<ClusterRole>().rules();
}

// Each role is named once, in the words of a failed get.
class MissingRoles {
 public:
  void Add(const v1::RoleRef& role) {
    if (texts_.size() == kMaxNamed) return;
    std::string text = Cat(role.kind() == "Role" ? "role" : "clusterrole",
                           ".rbac.authorization.k8s.io ", Quote(role.name()), " not found");
    if (std::ranges::find(texts_, text) == texts_.end()) texts_.push_back(std::move(text));
  }

  absl::Status status() const {
    if (texts_.empty()) return absl::OkStatus();
    const std::string joined = absl::StrJoin(texts_, ", ");
    return absl::NotFoundError(texts_.size() == 1 ? joined : Cat("[", joined, "]"));
  }

 private:
  static constexpr std::size_t kMaxNamed = 32;

  std::vector<std::string> texts_;
};

}  // namespace

bool Allows(const v1::PolicyRule& rule, const Access& access) {
  if (!ListsOrAll(rule.verbs(), access.verb)) return false;
  if (!access.is_resource()) {
    return std::ranges::any_of(rule.non_resource_urls(), [&](const std::string& url) {
      return UrlMatches(url, access.path);
    });
  }
  if (!ListsOrAll(rule.api_groups(), access.resource.group)) return false;
  const bool resource_listed =
      access.subresource.empty()
          ? ListsOrAll(rule.resources(), access.resource.resource)
          : ListsOrAll(rule.resources(), Cat(access.resource.resource, "/", access.subresource)) ||
                rules::Contains(rule.resources(), Cat("*/", access.subresource));
  return resource_listed &&
         (rule.resource_names().empty() || rules::Contains(rule.resource_names(), access.name));
}

void RbacPolicy::ReadFrom(const Assembly& assembly, bool aggregate_roles) {
  role_store_ = *assembly.FindStore<Role>();
  cluster_role_store_ = *assembly.FindStore<ClusterRole>();
  if (aggregate_roles) {
    aggregator_ = std::make_shared<RoleAggregator>(cluster_role_store_, assembly.api.logger);
  }
  roles_.emplace(role_store_);
  cluster_roles_.emplace(cluster_role_store_);
  bindings_.emplace(*assembly.FindStore<RoleBinding>());
  cluster_bindings_.emplace(*assembly.FindStore<ClusterRoleBinding>());
}

Decision RbacPolicy::Authorize(const Context& ctx, const User& user, const Access& access) {
  Decision decision;
  const absl::Status status = VisitGrants(
      ctx, user, access.namespace_, [&](const PolicyRules& held, const Object& binding) {
        if (std::ranges::none_of(held, [&](const auto& rule) { return Allows(rule, access); })) {
          return false;
        }
        decision = {Decision::kAllow, Cat("RBAC: allowed by ", binding.gvk().kind, " ",
                                          Quote(binding.metadata().name()))};
        return true;
      });
  if (status.ok()) return decision;
  decision.reason =
      Cat("RBAC: ", absl::IsNotFound(status) ? "" : "the rules cannot be read: ", status.message());
  return decision;
}

absl::StatusOr<PolicyRules> RbacPolicy::RulesOf(const Context& ctx, const User& user,
                                                const std::string& namespace_name) {
  PolicyRules all;
  absl::Status status =
      VisitGrants(ctx, user, namespace_name, [&](const PolicyRules& held, const Object&) {
        all.MergeFrom(held);
        return false;
      });
  if (!status.ok() && !absl::IsNotFound(status)) return status;
  return all;
}

absl::StatusOr<PolicyRules> RbacPolicy::RulesOf(const Context& ctx, const v1::RoleRef& role,
                                                const std::string& namespace_name) const {
  const bool local = role.kind() == "Role";
  KEELSON_ASSIGN_OR_RETURN(
      const SharedObject stored,
      (local ? role_store_ : cluster_role_store_)
          ->Get(SystemCall(ctx, local ? namespace_name : "", role.name()), {}));
  KEELSON_ASSIGN_OR_RETURN(const auto object, stored.object());
  return RulesIn(*object);
}

// NotFound: all were visited, and some bindings name roles that do not exist.
absl::Status RbacPolicy::VisitGrants(const Context& ctx, const User& user,
                                     const std::string& namespace_name, const Visitor& visit) {
  MissingRoles missing;
  const auto visit_all = [&](Lookup& source, const std::string& place) -> absl::StatusOr<bool> {
    KEELSON_ASSIGN_OR_RETURN(const auto bindings, source.List(ctx, place));
    for (const Lookup::ObjectPtr& binding : *bindings) {
      const v1::RoleRef* reference = place.empty()
                                         ? RoleFor(binding->As<ClusterRoleBinding>(), user)
                                         : RoleFor(binding->As<RoleBinding>(), user);
      if (reference == nullptr) continue;
      KEELSON_ASSIGN_OR_RETURN(const Lookup::ObjectPtr role,
                               reference->kind() == "Role"
                                   ? roles_->Find(ctx, {place, reference->name()})
                                   : cluster_roles_->Find(ctx, {"", reference->name()}));
      if (role == nullptr) missing.Add(*reference);
      if (role != nullptr && visit(RulesIn(*role), *binding)) return true;
    }
    return false;
  };
  KEELSON_ASSIGN_OR_RETURN(bool ended, visit_all(*cluster_bindings_, ""));
  if (!ended && !namespace_name.empty()) {
    KEELSON_ASSIGN_OR_RETURN(ended, visit_all(*bindings_, namespace_name));
  }
  return ended ? absl::OkStatus() : missing.status();
}

}  // namespace keelson::rbac
