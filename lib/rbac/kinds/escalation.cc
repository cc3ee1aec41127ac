// SPDX-License-Identifier: Apache-2.0
#include "rbac/kinds/escalation.h"

#include <algorithm>
#include <cstddef>
#include <set>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "rbac/kinds/validation.h"

namespace keelson::rbac {
namespace {

using v1::PolicyRule;

// A rule stands for the product of its lists, which a small body can make vast.
constexpr double kMaxPermissionsCompared = 100'000;
constexpr std::size_t kMaxMissingShown = 100;
constexpr std::size_t kMaxMissingVerbBytes = 512;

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

// What a rule grants and its author lacks, as Kubernetes lists it: a line for each target.
class MissingRights {
 public:
  explicit MissingRights(const PolicyRules& held) : held_(held) {}

  void Add(const PolicyRule& rule) {
    for (const std::string& url : rule.non_resource_urls()) {
      Add(rule, {.path = url}, /*any_name=*/false, Listed("NonResourceURLs", url));
    }
    for (const std::string& group : rule.api_groups()) {
      for (const std::string& resource : rule.resources()) {
        // No request matches an empty one.
        if (!resource.empty()) Add(rule, group, resource);
      }
    }
  }

  std::string Text() const { return absl::StrJoin(lines_, "\n"); }

 private:
  static std::string Listed(std::string_view label, const std::string& item) {
    return Cat(label, ":[", Quote(Abbreviate(item)), "], ");
  }

  void Add(const PolicyRule& rule, const std::string& group, const std::string& resource) {
    const std::size_t slash = resource.find('/', 1);
    Access access{.resource = {.group = group, .resource = resource.substr(0, slash)},
                  .subresource = slash == std::string::npos ? "" : resource.substr(slash + 1)};
    const std::string target = Listed("APIGroups", group) + Listed("Resources", resource);
    if (rule.resource_names().empty()) Add(rule, access, /*any_name=*/true, target);
    for (const std::string& name : rule.resource_names()) {
      access.name = name;
      Add(rule, access, /*any_name=*/false, target + Listed("ResourceNames", name));
    }
  }

  void Add(const PolicyRule& rule, Access access, bool any_name, const std::string& target) {
    std::string verbs;
    for (const std::string& verb : rule.verbs()) {
      if (lines_.size() == kMaxMissingShown || verbs.size() > kMaxMissingVerbBytes) break;
      access.verb = verb;
      if (Holds(held_, access, any_name)) continue;
      Append(verbs, verbs.empty() ? "" : " ", Quote(Abbreviate(verb)));
    }
    if (!verbs.empty()) lines_.insert(Cat("{", target, "Verbs:[", verbs, "]}"));
  }

  const PolicyRules& held_;
  std::set<std::string> lines_;
};

// Why `user` may not grant `granted`; or empty.
std::string WhyNotGrantable(const User& user, const PolicyRules& held, const PolicyRules& granted) {
  if (CountPermissions(granted) > kMaxPermissionsCompared) {
    return "it grants over 100000 permissions, too many to compare with its author's; split it up";
  }
  MissingRights missing(held);
  for (const PolicyRule& rule : granted) {
    // One with no verb counts as no permission, however long its other lists.
    if (!rule.verbs().empty()) missing.Add(rule);
  }
  const std::string lines = missing.Text();
  if (lines.empty()) return {};
  std::string groups;
  for (const std::string& group : user.groups)
    Append(groups, groups.empty() ? "" : " ", Quote(group));
  return Cat("user ", Quote(user.name), " (groups=[", groups,
             "]) is attempting to grant RBAC permissions not currently held:\n", lines);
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

const v1::RoleRef* BoundRole(const Object& object) {
  if (const auto* binding = object.TryAs<v1::RoleBinding>()) return &binding->role_ref();
  if (const auto* binding = object.TryAs<v1::ClusterRoleBinding>()) return &binding->role_ref();
  return nullptr;
}

bool Aggregates(const Object* object) {
  const auto* role = object != nullptr ? object->TryAs<v1::ClusterRole>() : nullptr;
  return role != nullptr && !role->aggregation_rule().cluster_role_selectors().empty();
}

// An aggregating role can come to hold anything.
PolicyRules GrantedByRole(const Object& object, const Object* old) {
  if (const auto* role = object.TryAs<v1::Role>()) return role->rules();
  if (!Aggregates(&object) && !Aggregates(old)) return object.As<v1::ClusterRole>().rules();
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
  const v1::RoleRef* bound = BoundRole(object);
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

}  // namespace keelson::rbac
