// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/apiserver/auth.h"
#include "keelson/server/assembly.h"
#include "keelson/server/lookup.h"

namespace keelson::rbac {

using PolicyRules = google::protobuf::RepeatedPtrField<v1::PolicyRule>;

// Whether `rule` lets its holder do that.
bool Allows(const v1::PolicyRule& rule, const Access& access);

class RoleAggregator;

// What the stored roles and bindings grant. It allows, or has no opinion.
class RbacPolicy final : public Authorizer {
 public:
  // Call it once, when the assembly has the four kinds and before any request.
  void ReadFrom(const Assembly& assembly, bool aggregate_roles);

  // Null unless roles aggregate.
  const std::shared_ptr<RoleAggregator>& aggregator() const { return aggregator_; }

  Decision Authorize(const Context& ctx, const User& user, const Access& access) override;

  // All that `user` holds in the namespace, or with none at the cluster scope.
  absl::StatusOr<PolicyRules> RulesOf(const Context& ctx, const User& user,
                                      const std::string& namespace_name);
  // The rules of the role that a binding in that namespace names. NotFound: there is no such role.
  absl::StatusOr<PolicyRules> RulesOf(const Context& ctx, const v1::RoleRef& role,
                                      const std::string& namespace_name) const;

 private:
  // Returns true to end the search.
  using Visitor = std::function<bool(const PolicyRules& rules, const Object& binding)>;

  // Visits each role that is bound to `user`.
  absl::Status VisitGrants(const Context& ctx, const User& user, const std::string& namespace_name,
                           const Visitor& visit);

  std::shared_ptr<Store> role_store_;
  std::shared_ptr<Store> cluster_role_store_;
  std::shared_ptr<RoleAggregator> aggregator_;
  std::optional<Lookup> roles_;
  std::optional<Lookup> cluster_roles_;
  std::optional<Lookup> bindings_;
  std::optional<Lookup> cluster_bindings_;
};

}  // namespace keelson::rbac
