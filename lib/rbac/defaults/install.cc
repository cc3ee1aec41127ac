// SPDX-License-Identifier: Apache-2.0
#include "rbac/defaults/install.h"

#include <utility>
#include <vector>

#include "keelson/base/status_macros.h"
#include "keelson/server/default_objects.h"
#include "rbac/defaults/adoption.h"
#include "rbac/defaults/objects.h"

namespace keelson::rbac {
namespace {

absl::StatusOr<StoredDefaults> NoteMissing(const Context& ctx, const RegistryOptions& options,
                                           const Kind& kind, std::vector<MissingObject>& missing) {
  KEELSON_ASSIGN_OR_RETURN(StoredDefaults stored, ReadStoredDefaults(ctx, options, kind));
  const absl::Time now = options.clock->Now();
  for (const DefaultObject& each : DefaultObjects(kind)) {
    if (stored.Lacks(each.key)) missing.push_back({stored.prefix + each.key, each.Pack(now)});
  }
  return stored;
}

absl::Status InstallDefaultRoles(const Context& ctx, const RegistryOptions& options,
                                 Store& cluster_roles, RoleAggregator* aggregator) {
  std::vector<MissingObject> missing;
  KEELSON_ASSIGN_OR_RETURN(const StoredDefaults found,
                           NoteMissing(ctx, options, KindOf<v1::ClusterRole>(), missing));
  for (const Kind* kind :
       {&KindOf<v1::ClusterRoleBinding>(), &KindOf<v1::Role>(), &KindOf<v1::RoleBinding>()}) {
    KEELSON_RETURN_IF_ERROR(NoteMissing(ctx, options, *kind, missing).status());
  }
  const bool has_roles = !found.keys.empty() && !found.encrypted;
  // A storage that has this one has been through here before.
  if (has_roles && !found.keys.contains("system:controller:clusterrole-aggregation-controller")) {
    KEELSON_RETURN_IF_ERROR(AdoptPlainRoles(ctx, cluster_roles));
  }
  KEELSON_RETURN_IF_ERROR(StoreMissing(ctx, *options.storage, std::move(missing)));
  if (has_roles && aggregator != nullptr) aggregator->Run(ctx);
  return absl::OkStatus();
}

}  // namespace

void AddDefaultRoles(Assembly& assembly, std::shared_ptr<RoleAggregator> aggregator) {
  assembly.startup.push_back(
      {"default roles",
       [options = assembly.registry.options(), roles = *assembly.FindStore<v1::ClusterRole>(),
        kept = std::move(aggregator)](const Context& ctx, const auto&) {
         return InstallDefaultRoles(ctx, options, *roles, kept.get());
       },
       /*can_wait_for_room=*/true});
}

}  // namespace keelson::rbac
