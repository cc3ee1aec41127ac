// SPDX-License-Identifier: Apache-2.0
#include "keelson/rbac/rbac.h"

#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/derived.h"
#include "keelson/server/stores.h"
#include "rbac/defaults/install.h"
#include "rbac/kinds/escalation.h"
#include "rbac/kinds/kinds.h"
#include "rbac/kinds/reviews.h"

namespace keelson::rbac {
namespace {

absl::Status AddRbac(const RbacOptions& options, Assembly& assembly) {
  ApiServerOptions& api = assembly.api;
  const auto policy = std::make_shared<RbacPolicy>();
  const bool embedder_authorizes = api.authorizer != nullptr;
  if (!embedder_authorizes) api.authorizer = MinimalAuthorizer();
  api.authorizer = ChainAuthorizers({api.authorizer, policy});

  const auto access = std::make_shared<FinalAccess>();
  assembly.on_assembled.push_back([access, ours = embedder_authorizes ? nullptr : api.authorizer](
                                      const ApiServerOptions& whole) {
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
  for (ResourceDefinition& definition : DefineRbacKinds()) {
    definition.strategy.write.check = guard;
    if (definition.kind.gvk.kind == "ClusterRole" && options.aggregate_roles) {
      RunAfterChanges(aggregate, definition);
    }
    KEELSON_RETURN_IF_ERROR(assembly.Add(std::move(definition), BuiltinScheme()));
  }
  policy->ReadFrom(assembly, options.aggregate_roles);
  AddDefaultRoles(assembly, policy->aggregator());
  AddReviews(assembly, policy, access);
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson::rbac

namespace keelson {

std::vector<ResourceDefinition> RbacDefinitions() { return rbac::DefineRbacKinds(); }

Extension Rbac(RbacOptions options) {
  return [options](Assembly& assembly) { return rbac::AddRbac(options, assembly); };
}

}  // namespace keelson
