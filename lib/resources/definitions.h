// SPDX-License-Identifier: Apache-2.0
//
// Each built-in kind's own rules, which need no other store. They are in the kinds' files.
#pragma once

#include <memory>
#include <vector>

#include "keelson/base/clock.h"
#include "keelson/server/resource.h"

namespace keelson::resources {

ResourceDefinition DefineApiServices();
ResourceDefinition DefineAutoscalers();
ResourceDefinition DefineClaims();
ResourceDefinition DefineConfigMaps();
ResourceDefinition DefineControllerRevisions();
ResourceDefinition DefineCronJobs();
ResourceDefinition DefineCsiCapacities();
ResourceDefinition DefineCsiDrivers();
ResourceDefinition DefineCsiNodes();
ResourceDefinition DefineDaemonSets();
ResourceDefinition DefineDeployments();
ResourceDefinition DefineDeviceClasses();
ResourceDefinition DefineDisruptionBudgets();
ResourceDefinition DefineEndpointSlices(bool loopback);
ResourceDefinition DefineEndpoints(bool loopback);
ResourceDefinition DefineEvents();
ResourceDefinition DefineIngressClasses();
ResourceDefinition DefineIngresses();
ResourceDefinition DefineIpAddresses();
ResourceDefinition DefineJobs();
ResourceDefinition DefineLeases();
ResourceDefinition DefineLimitRanges();
ResourceDefinition DefineNamespaces();
ResourceDefinition DefineNetworkPolicies();
ResourceDefinition DefineNodes();
ResourceDefinition DefinePersistentVolumes(const std::shared_ptr<Clock>& clock);
ResourceDefinition DefinePodTemplates();
ResourceDefinition DefinePods(const std::shared_ptr<Clock>& clock);
ResourceDefinition DefinePriorityClasses();
ResourceDefinition DefineReplicaSets();
ResourceDefinition DefineReplicationControllers();
ResourceDefinition DefineResourceClaimTemplates();
ResourceDefinition DefineResourceClaims();
ResourceDefinition DefineResourceQuotas();
ResourceDefinition DefineResourceSlices();
ResourceDefinition DefineRuntimeClasses();
ResourceDefinition DefineSecrets();
ResourceDefinition DefineServiceAccounts();
ResourceDefinition DefineServiceCidrs();
ResourceDefinition DefineServices(bool allow_loopback);
ResourceDefinition DefineSigningRequests(const std::shared_ptr<Clock>& clock);
ResourceDefinition DefineStatefulSets();
ResourceDefinition DefineStorageClasses();
ResourceDefinition DefineVolumeAttachments();
ResourceDefinition DefineVolumeAttributesClasses();
std::vector<ResourceDefinition> DefineFlowControl();

}  // namespace keelson::resources
