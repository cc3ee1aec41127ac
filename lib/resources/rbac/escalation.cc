// SPDX-License-Identifier: Apache-2.0
#include "resources/rbac/escalation.h"

#include <algorithm>
#include <cstddef>

#include "api/rbac/rbac.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson::resources {
namespace {

using rbac::v1::PolicyRule;

// A rule stands for the product of its lists, which a small body can make vast.
constexpr double kMaxPermissionsCompared = 100'000;

double CountPermissions(const PolicyRules& rules) {
  double count = 0;
  for (const PolicyRule& rule : rules) {
    count += 1.0 * rule.verbs_size() *
             (rule.non_resource_urls_size() + 1.0 * rule.api_groups_size() * rule.resources_size() *
                                                  std::max(rule.resource_names_size(), 1));
  }
  return count;
}

// Whether `held` covers `access`, in which an asterisk stands for itself. With `any_name`, it must
// do so for every object.
bool Holds(const PolicyRules& held, const Access& access, bool any_name) {
  return std::ranges::any_of(held, [&](const PolicyRule& rule) {
    return (!any_name || rule.resource_names().empty()) && Allows(rule, access);
  });
}

// Describes the first thing that `rule` grants with `verb` and that `held` does not; or is empty.
std::string FirstNotHeld(const PolicyRules& held, const PolicyRule& rule, const std::string& verb) {
  for (const std::string& url : rule.non_resource_urls()) {
    if (!Holds(held, {.verb = verb, .path = url}, false)) return Cat("the URL ", Quote(url));
  }
  for (const std::string& group : rule.api_groups()) {
    for (const std::string& resource : rule.resources()) {
      if (resource.empty()) continue;  // No request matches it.
      const std::size_t slash = resource.find('/', 1);
      Access access{.verb = verb,
                    .resource = {.group = group, .resource = resource.substr(0, slash)},
                    .subresource = slash == std::string::npos ? "" : resource.substr(slash + 1)};
      bool covered = Holds(held, access, /*any_name=*/true);
      if (!covered && !rule.resource_names().empty()) {
        covered = std::ranges::all_of(rule.resource_names(), [&](const std::string& name) {
          access.name = name;
          return Holds(held, access, /*any_name=*/false);
        });
      }
      if (!covered) return Cat(Quote(resource), " in API group ", Quote(group));
    }
  }
  return {};
}

// Why `user` may not grant `granted`; or empty.
std::string WhyNotGrantable(const User& user, const PolicyRules& held, const PolicyRules& granted) {
  if (CountPermissions(granted) > kMaxPermissionsCompared) {
    return "it grants over 100000 permissions, too many to compare with its author's; split it up";
  }
  for (const PolicyRule& rule : granted) {
    for (const std::string& verb : rule.verbs()) {
      if (const std::string what = FirstNotHeld(held, rule, verb); !what.empty()) {
        return Cat("user ", Quote(user.name),
                   " is attempting to grant RBAC permissions not currently held: ", Quote(verb),
                   " on ", what);
      }
    }
  }
  return {};
}

// The garbage collector edits owners and finalizers, and need not hold what it touches.
bool ChangesOnlyOwnersOrFinalizers(const Object& object, const Object& old) {
  if (!rules::Same(object.metadata().labels(), old.metadata().labels()) ||
      !rules::Same(object.metadata().annotations(), old.metadata().annotations())) {
    return false;
  }
  Object same_metadata = object;
  *same_metadata.mutable_metadata() = old.metadata();
  return Equal(same_metadata, old);
}

const rbac::v1::RoleRef* BoundRole(const Object& object) {
  if (const auto* binding = object.TryAs<rbac::v1::RoleBinding>()) return &binding->role_ref();
  if (const auto* binding = object.TryAs<rbac::v1::ClusterRoleBinding>())
    return &binding->role_ref();
  return nullptr;
}

bool Aggregates(const Object* object) {
  const auto* role = object != nullptr ? object->TryAs<rbac::v1::ClusterRole>() : nullptr;
  return role != nullptr && !role->aggregation_rule().cluster_role_selectors().empty();
}

// An aggregating role can come to hold anything.
PolicyRules GrantedByRole(const Object& object, const Object* old) {
  if (const auto* role = object.TryAs<rbac::v1::Role>()) return role->rules();
  if (!Aggregates(&object) && !Aggregates(old)) return object.As<rbac::v1::ClusterRole>().rules();
  PolicyRules everything;
  PolicyRule& all = *everything.Add();
  all.add_verbs("*");
  all.add_api_groups("*");
  all.add_resources("*");
  all.add_non_resource_urls("*");
  return everything;
}

}  // namespace

absl::Status CheckNoEscalation(Authorizer& authorizer, RbacPolicy& policy, const rest::Call& call,
                               const Object& object, const Object* old) {
  if (IsInGroup(call.user, kMastersGroup)) return absl::OkStatus();
  const GroupResource written = KindOf(*object.message()->GetDescriptor()).group_resource();
  const rbac::v1::RoleRef* bound = BoundRole(object);
  Access bypass{.verb = "escalate",
                .resource = {written.group, "v1", written.resource},
                .namespace_ = call.namespace_,
                .name = call.name};
  if (bound != nullptr) {
    bypass.verb = "bind";
    bypass.resource.resource = bound->kind() == "Role" ? "roles" : "clusterroles";
    bypass.name = bound->name();
  }
  if (authorizer.Authorize(call.ctx, call.user, bypass).verdict == Decision::kAllow ||
      (old != nullptr && ChangesOnlyOwnersOrFinalizers(object, *old))) {
    return absl::OkStatus();
  }

  KEELSON_ASSIGN_OR_RETURN(const PolicyRules granted,
                           bound != nullptr ? policy.RulesOf(call.ctx, *bound, call.namespace_)
                                            : GrantedByRole(object, old));
  KEELSON_ASSIGN_OR_RETURN(const PolicyRules held,
                           policy.RulesOf(call.ctx, call.user, call.namespace_));
  const std::string why = WhyNotGrantable(call.user, held, granted);
  return why.empty() ? absl::OkStatus() : ForbiddenError(written, object.metadata().name(), why);
}

}  // namespace keelson::resources
