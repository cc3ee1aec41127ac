// SPDX-License-Identifier: Apache-2.0
#include "keelson/resources/builtin.h"

#include <utility>

#include "keelson/admission/policy.h"
#include "keelson/admission/webhooks.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/custom_resources.h"
#include "keelson/rbac/rbac.h"
#include "resources/apiregistration/api_service.h"
#include "resources/apiregistration/registrar.h"
#include "resources/autoscaling/autoscaling.h"
#include "resources/catalog.h"
#include "resources/certificates/signing_request.h"
#include "resources/coordination/lease.h"
#include "resources/core/core.h"
#include "resources/devices/devices.h"
#include "resources/encryption.h"
#include "resources/flowcontrol/flow_control.h"
#include "resources/networking/networking.h"
#include "resources/node/runtime_class.h"
#include "resources/policy/policy.h"
#include "resources/scheduling/priority_class.h"
#include "resources/storage/storage.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

absl::Status AddAdmissionRegistration(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::MutatingWebhookConfigurations()));
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::ValidatingWebhookConfigurations()));
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::ValidatingAdmissionPolicies()));
  return catalog.Add(admission::ValidatingAdmissionPolicyBindings());
}

absl::Status AddOwnKinds(Catalog& catalog) {
  // A kind comes after those whose stores it needs.
  for (const auto add : {
           AddNodes,
           AddLimitRanges,
           AddPriorityClasses,
           AddNamespaces,
           AddDisruptionBudgets,
           AddAddressResources,
           AddEndpoints,
           AddServices,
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
           AddApiServices,
           AddConfigMaps,
           AddExtensionAuthentication,
           AddSecrets,
           AddServiceAccounts,
           AddResourceQuotas,
           AddEvents,
           AddLeases,
           AddComponentStatuses,
           AddClaims,
           AddPersistentVolumes,
           AddStorageClasses,
           AddVolumeAttributesClasses,
           AddCsiDrivers,
           AddCsiNodes,
           AddCsiCapacities,
           AddVolumeAttachments,
           AddSigningRequests,
           AddAdmissionRegistration,
           AddFlowControl,
           AddDeviceClasses,
           AddResourceClaims,
           AddResourceSlices,
           AddRuntimeClasses,
           AddEviction,
           AddProxies,
           AddPodConnectors,
           AddEncryptionCheck,
       }) {
    KEELSON_RETURN_IF_ERROR(add(catalog));
  }
  return absl::OkStatus();
}

absl::Status AddAll(Assembly& assembly, const BuiltinResourceOptions& options) {
  Catalog catalog(assembly, options);
  // First, since the resolver and the registrar read their stores.
  KEELSON_RETURN_IF_ERROR(AddOwnKinds(catalog));
  const auto& resolver = catalog.service_resolver();
  for (const Extension& extend : {
           Rbac({.aggregate_roles = options.runs_controllers}),
           CustomResources({resolver, std::make_shared<ApiRegistrar>(catalog)}),
           ServiceAccountTokens(options.tokens),
           admission::DefaultPlugins(options.admission, resolver),
       }) {
    KEELSON_RETURN_IF_ERROR(extend(assembly));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace keelson::resources

namespace keelson {

Extension BuiltinResources(BuiltinResourceOptions options) {
  return
      [kept = std::move(options)](Assembly& assembly) { return resources::AddAll(assembly, kept); };
}

}  // namespace keelson
