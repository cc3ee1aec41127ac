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
#include "resources/core/core.h"
#include "resources/devices/devices.h"
#include "resources/encryption.h"
#include "resources/flowcontrol/flow_control.h"
#include "resources/networking/networking.h"
#include "resources/scheduling/priority_class.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

template <ResourceDefinition (*kDefine)()>
absl::Status AddPlain(Catalog& catalog) {
  return catalog.Add(kDefine());
}

absl::Status AddAdmissionRegistration(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::MutatingWebhookConfigurations()));
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::ValidatingWebhookConfigurations()));
  KEELSON_RETURN_IF_ERROR(catalog.Add(admission::ValidatingAdmissionPolicies()));
  return catalog.Add(admission::ValidatingAdmissionPolicyBindings());
}

absl::Status AddOwnKinds(Catalog& catalog) {
  // A kind comes after those whose stores it needs.
  for (const auto add : {
           AddPlain<DefineNodes>,
           AddPlain<DefineLimitRanges>,
           AddPriorityClasses,
           AddNamespaces,
           AddPlain<DefineDisruptionBudgets>,
           AddPlain<DefineIpAddresses>,
           AddPlain<DefineServiceCidrs>,
           AddEndpoints,
           AddServices,
           AddPlain<DefineIngressClasses>,
           AddPlain<DefineIngresses>,
           AddPlain<DefineNetworkPolicies>,
           AddPods,
           AddReplicationControllers,
           AddDeployments,
           AddReplicaSets,
           AddStatefulSets,
           AddPlain<DefineDaemonSets>,
           AddPlain<DefineControllerRevisions>,
           AddPlain<DefineJobs>,
           AddPlain<DefineCronJobs>,
           AddAutoscalers,
           AddPlain<DefinePodTemplates>,
           AddApiServices,
           AddPlain<DefineConfigMaps>,
           AddExtensionAuthentication,
           AddPlain<DefineSecrets>,
           AddPlain<DefineServiceAccounts>,
           AddPlain<DefineResourceQuotas>,
           AddEvents,
           AddPlain<DefineLeases>,
           AddComponentStatuses,
           AddPlain<DefineClaims>,
           AddPersistentVolumes,
           AddPlain<DefineStorageClasses>,
           AddPlain<DefineVolumeAttributesClasses>,
           AddPlain<DefineCsiDrivers>,
           AddPlain<DefineCsiNodes>,
           AddPlain<DefineCsiCapacities>,
           AddPlain<DefineVolumeAttachments>,
           AddSigningRequests,
           AddAdmissionRegistration,
           AddFlowControl,
           AddPlain<DefineDeviceClasses>,
           AddResourceClaims,
           AddPlain<DefineResourceSlices>,
           AddPlain<DefineRuntimeClasses>,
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
