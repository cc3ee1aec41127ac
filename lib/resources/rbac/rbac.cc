// SPDX-License-Identifier: Apache-2.0
#include "resources/rbac/rbac.h"

#include "absl/strings/str_join.h"
#include "api/rbac/rbac.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/rules/field.h"
#include "keelson/server/derived.h"
#include "keelson/server/resource.h"
#include "resources/rbac/escalation.h"

namespace keelson::resources {
namespace {

std::string ListSubjects(const rules::List<rbac::v1::Subject>& subjects, std::string_view kind) {
  std::vector<std::string> names;
  for (const rbac::v1::Subject& subject : subjects) {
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
      .write = {.validate = validate},
  };
}

template <typename T>
ResourceDefinition DefineBinding(void (*validate)(const T&, const T* old,
                                                  const rules::Field& root)) {
  return Resource<T>{
      .style = ResourceStyle::kBuiltin,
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

// What no binding can take away: the masters' rights, and the health checks, which must answer
// without the storage.
class BeyondRbac final : public Authorizer {
 public:
  Decision Authorize(const Context& ctx, const User& user, const Access& access) override {
    const auto is_under = [&](std::string_view path) { return access.path.starts_with(path); };
    const bool applies = IsInGroup(user, kMastersGroup) || is_under("/healthz") ||
                         is_under("/livez") || is_under("/readyz");
    return applies ? defaults_->Authorize(ctx, user, access) : Decision();
  }

 private:
  const std::shared_ptr<Authorizer> defaults_ = DefaultAuthorizer();
};

}  // namespace

absl::Status AddRbac(Catalog& catalog) {
  ApiServerOptions& api = catalog.assembly().api;
  const auto policy = std::make_shared<RbacPolicy>();
  const bool embedder_authorizes = api.authorizer != nullptr;
  if (!embedder_authorizes) api.authorizer = std::make_shared<BeyondRbac>();
  api.authorizer = ChainAuthorizers({api.authorizer, policy});

  const auto access = std::make_shared<FinalAccess>();
  catalog.assembly().on_assembled.push_back(
      [access,
       ours = embedder_authorizes ? nullptr : api.authorizer](const ApiServerOptions& whole) {
        *access = {whole.authorizer, whole.authorizer == ours};
      });
  // Weak, because the policy holds the stores that hold this hook.
  const auto guard = [access, weak_policy = std::weak_ptr(policy)](
                         const rest::Call& call, const Object& object, const Object* old) {
    const auto chain = access->authorizer.lock();
    const auto rules = weak_policy.lock();
    if (chain == nullptr || rules == nullptr) return ServerStoppedError();
    return CheckNoEscalation(*chain, *rules, call, object, old);
  };
  const auto aggregate = [weak_policy = std::weak_ptr(policy)](const Context& ctx) {
    if (const auto rules = weak_policy.lock()) rules->aggregator()->Run(ctx);
  };
  for (ResourceDefinition definition :
       {DefineRole<rbac::v1::Role>(rules::ValidateRole),
        DefineRole<rbac::v1::ClusterRole>(rules::ValidateClusterRole),
        DefineBinding<rbac::v1::RoleBinding>(rules::ValidateRoleBinding),
        DefineBinding<rbac::v1::ClusterRoleBinding>(rules::ValidateClusterRoleBinding)}) {
    definition.strategy.name_rule = CheckPathSegmentName;
    definition.strategy.write.create_on_update = true;
    definition.strategy.write.check = guard;
    if (definition.kind.gvk.kind == "ClusterRole" && catalog.options().runs_controllers) {
      RunAfterChanges(aggregate, definition);
    }
    KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  }
  policy->ReadFrom(catalog);
  AddDefaultRoles(catalog, policy->aggregator());
  AddReviews(catalog.assembly(), policy, access);
  return absl::OkStatus();
}

}  // namespace keelson::resources
