// SPDX-License-Identifier: Apache-2.0
#include "resources/definitions.h"

#include <utility>

#include "base/strings.h"
#include "keelson/admission/policy.h"
#include "keelson/admission/webhooks.h"
#include "keelson/api/scheme.h"
#include "keelson/rbac/rbac.h"
#include "keelson/resources/kinds.h"

namespace keelson {
namespace resources {
namespace {

std::vector<ResourceDefinition> AllDefinitions(const std::shared_ptr<Clock>& clock) {
  std::vector<ResourceDefinition> all = DefineFlowControl();
  for (ResourceDefinition& one : RbacDefinitions()) all.push_back(std::move(one));
  for (const auto define : {
           DefineApiServices,
           DefineAutoscalers,
           DefineClaims,
           DefineConfigMaps,
           DefineControllerRevisions,
           DefineCronJobs,
           DefineCsiCapacities,
           DefineCsiDrivers,
           DefineCsiNodes,
           DefineDaemonSets,
           DefineDeployments,
           DefineDeviceClasses,
           DefineDisruptionBudgets,
           DefineEvents,
           DefineIngressClasses,
           DefineIngresses,
           DefineIpAddresses,
           DefineJobs,
           DefineLeases,
           DefineLimitRanges,
           DefineNamespaces,
           DefineNetworkPolicies,
           DefineNodes,
           DefinePodTemplates,
           DefinePriorityClasses,
           DefineReplicaSets,
           DefineReplicationControllers,
           DefineResourceClaimTemplates,
           DefineResourceClaims,
           DefineResourceQuotas,
           DefineResourceSlices,
           DefineRuntimeClasses,
           DefineSecrets,
           DefineServiceAccounts,
           DefineServiceCidrs,
           DefineStatefulSets,
           DefineStorageClasses,
           DefineVolumeAttachments,
           DefineVolumeAttributesClasses,
           admission::MutatingWebhookConfigurations,
           admission::ValidatingAdmissionPolicies,
           admission::ValidatingAdmissionPolicyBindings,
           admission::ValidatingWebhookConfigurations,
       }) {
    all.push_back(define());
  }
  for (const auto define : {DefinePersistentVolumes, DefinePods, DefineSigningRequests}) {
    all.push_back(define(clock));
  }
  for (const auto define : {DefineEndpointSlices, DefineEndpoints, DefineServices}) {
    all.push_back(define(/*loopback=*/false));
  }
  return all;
}

}  // namespace
}  // namespace resources

absl::StatusOr<ResourceDefinition> BuiltinDefinition(const GroupVersionKind& kind,
                                                     const std::shared_ptr<Clock>& clock) {
  for (ResourceDefinition& definition : resources::AllDefinitions(clock)) {
    if (definition.kind.gvk != kind) continue;
    definition.defaults = [](Object& object) { BuiltinScheme().Default(object); };
    return std::move(definition);
  }
  return absl::NotFoundError(Cat(kind.ToString(), " is no built-in kind that is stored by itself"));
}

}  // namespace keelson
