// SPDX-License-Identifier: Apache-2.0
#include "keelson/resources/builtin.h"

#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "resources/admission/plugins.h"
#include "resources/admission/volumes.h"
#include "resources/autoscaling/autoscaling.h"
#include "resources/catalog.h"
#include "resources/coordination/lease.h"
#include "resources/core/core.h"
#include "resources/crd/crd.h"
#include "resources/generic.h"
#include "resources/networking/networking.h"
#include "resources/policy/policy.h"
#include "resources/rbac/rbac.h"
#include "resources/scheduling/priority_class.h"
#include "resources/storage/storage.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

bool IsStored(const Kind& kind) {
  const GroupVersionKind& gvk = kind.gvk;
  return !kind.plural.empty() && gvk.kind != "Binding" && gvk.kind != "ComponentStatus" &&
         gvk.group != "authentication.k8s.io" && gvk.group != "authorization.k8s.io" &&
         gvk.group != "events.k8s.io";
}

// Serves the kinds that have no rules of their own, with only their metadata validated.
absl::Status AddRemainingResources(Catalog& catalog) {
  const Scheme scheme = BuiltinScheme();
  for (const Kind& kind : scheme.kinds()) {
    if (!IsStored(kind)) continue;
    const auto added = catalog.Find(kind.gvk.group_kind());
    if (added != nullptr) continue;
    ResourceDefinition definition{.kind = kind};
    if (kind.prototype->GetDescriptor()->FindFieldByName("status") != nullptr) {
      definition.status.emplace();
    }
    KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  }
  return absl::OkStatus();
}

absl::Status AddAll(Assembly& assembly, const BuiltinOptions& options) {
  Catalog catalog(assembly, options);
  for (const auto add : {
           AddNodes,
           AddLimitRanges,
           AddPriorityClasses,
           AddNamespaces,
           AddDisruptionBudgets,
           AddAddressResources,
           AddServices,
           AddEndpoints,
           AddIngresses,
           AddNetworkPolicies,
           AddPods,
           AddReplicationControllers,
           AddDeployments,
           AddReplicaSets,
           AddStatefulSets,
           AddDaemonSets,
           AddControllerRevisions,
           AddJobs,
           AddCronJobs,
           AddAutoscalers,
           AddPodTemplates,
           AddRbac,
           AddCustomResourceDefinitions,
           AddConfigMaps,
           AddSecrets,
           AddServiceAccounts,
           AddResourceQuotas,
           AddEvents,
           AddLeases,
           AddClaims,
           AddPersistentVolumes,
           AddStorageClasses,
           AddVolumeAttributesClasses,
           AddCsiDrivers,
           AddCsiNodes,
           AddCsiCapacities,
           AddVolumeAttachments,
           AddGenericResources,
           AddRemainingResources,
           AddEviction,
           AddDefaultAdmission,
           AddStorageProtection,
           AddDefaultStorageClass,
           AddClaimResizing,
       }) {
    KEELSON_RETURN_IF_ERROR(add(catalog));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson::resources

namespace keelson {

Extension BuiltinResources(BuiltinOptions options) {
  return
      [kept = std::move(options)](Assembly& assembly) { return resources::AddAll(assembly, kept); };
}

}  // namespace keelson
