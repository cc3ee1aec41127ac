// SPDX-License-Identifier: Apache-2.0
//
// Kubernetes 1.34's feature gates, as its server lists them in the metric
// kubernetes_feature_enabled. keelson has each at its default.
#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "other_flags.h"

namespace envtest {
namespace {

constexpr char kGatesOn[] = R"(
  APIServerIdentity AggregatedDiscoveryRemoveBetaType AllowParsingUserUIDFromCertAuth
  AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors
  AuthorizeWithSelectors CRDValidationRatcheting CSIMigrationPortworx CronJobsScheduledAnnotation
  CustomResourceFieldSelectors DRAAdminAccess DRAPrioritizedList DRAResourceClaimDeviceStatus
  DisableAllocatorDualWrite DisableNodeKubeProxyVersion DynamicResourceAllocation
  ExternalServiceAccountTokenSigner HonorPVReclaimPolicy InPlacePodVerticalScaling
  JobBackoffLimitPerIndex JobManagedBy JobPodReplacementPolicy JobSuccessPolicy LoadBalancerIPMode
  MatchLabelKeysInPodAffinity MatchLabelKeysInPodTopologySpread
  MatchLabelKeysInPodTopologySpreadSelectorMerge MultiCIDRServiceAllocator
  NodeInclusionPolicyInPodTopologySpread OpenAPIEnums OrderedNamespaceDeletion PodDeletionCost
  PodIndexLabel PodLevelResources PodLifecycleSleepAction PodLifecycleSleepActionAllowZero
  PodObservedGenerationTracking PodReadyToStartContainersCondition PodSchedulingReadiness
  PortForwardWebsockets PreferSameTrafficDistribution PreventStaticPodAPIReferences
  ProbeHostPodSecurityStandards ProcMountType RecoverVolumeExpansionFailure RecursiveReadOnlyMounts
  RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation RemoteRequestHeaderUID
  RetryGenerateName SELinuxChangePolicy SELinuxMountReadWriteOncePod
  ServiceAccountNodeAudienceRestriction ServiceAccountTokenJTI ServiceAccountTokenNodeBinding
  ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo ServiceTrafficDistribution
  SidecarContainers SizeMemoryBackedVolumes StatefulSetAutoDeletePVC
  StatefulSetSemanticRevisionComparison StorageVersionHash StrictCostEnforcementForVAP
  StrictCostEnforcementForWebhooks StructuredAuthenticationConfiguration
  StructuredAuthenticationConfigurationEgressSelector StructuredAuthorizationConfiguration
  SupplementalGroupsPolicy TokenRequestServiceAccountUIDValidation TopologyAwareHints
  TranslateStreamCloseWebsocketRequests UserNamespacesSupport VolumeAttributesClass WatchList
)";

constexpr char kGatesOff[] = R"(
  AllAlpha AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests
  AllowOverwriteTerminationGracePeriodSeconds AllowServiceLBStatusOnNonLB
  AllowUnsafeMalformedObjectDeletion CBORServingAndStorage ClearingNominatedNodeNameAfterBinding
  ClusterTrustBundle ClusterTrustBundleProjection ContainerRestartRules ContainerStopSignals
  CoordinatedLeaderElection CrossNamespaceVolumeDataSource DRAConsumableCapacity
  DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices
  DeploymentReplicaSetTerminatingReplicas EnvFiles GitRepoVolumeDriver HPAConfigurableTolerance
  HPAScaleToZero HostnameOverride ImageVolume InPlacePodVerticalScalingAllocatedStatus
  InTreePluginPortworxUnregister KMSv1 MaxUnavailableStatefulSet MutableCSINodeAllocatableCount
  MutatingAdmissionPolicy NominatedNodeNameForExpectation PodCertificateRequest
  PodLogsQuerySplitStreams PodTopologyLabelsAdmission RelaxedServiceNameValidation
  ResourceHealthStatus SELinuxMount StorageVersionAPI StorageVersionMigrator StrictIPCIDRValidation
  UnknownVersionInteroperabilityProxy UserNamespacesPodSecurityStandards
)";

// Those of other programs, and those that change only how the server gets to the same answer.
constexpr char kGatesUnseen[] = R"(
  APIResponseCompression APIServerTracing APIServingWithRoutine BtreeWatchCache
  CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CSIVolumeHealth
  ClientsAllowCBOR ClientsPreferCBOR CloudControllerManagerWebhook ComponentFlagz ComponentSLIs
  ComponentStatusz ConcurrentWatchObjectDecode ConsistentListFromCache ContainerCheckpoint
  ContextualLogging CustomCPUCFSQuotaPeriod DRASchedulerFilterTimeout DeclarativeValidation
  DeclarativeValidationTakeover DetectCacheInconsistency DisableCPUQuotaWithExclusiveCPUs
  EventedPLEG ExecProbeTimeout GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority
  ImageMaximumGCAge InOrderInformers InPlacePodVerticalScalingExclusiveCPUs
  InPlacePodVerticalScalingExclusiveMemory InformerResourceVersion KubeletCgroupDriverFromCRI
  KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletFineGrainedAuthz
  KubeletInUserNamespace KubeletPSI KubeletPodResourcesDynamicResources KubeletPodResourcesGet
  KubeletPodResourcesListUseActivePods KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC
  KubeletServiceAccountTokenForCredentialProviders KubeletTracing ListFromCacheSnapshot
  LocalStorageCapacityIsolationFSQuotaMonitoring LogarithmicScaleDown LoggingAlphaOptions
  LoggingBetaOptions MemoryManager MemoryQoS NFTablesProxyMode NodeLogQuery NodeSwap
  PodAndContainerStatsFromCRI QOSReserved ReduceDefaultCrashLoopBackOffDecay
  ReloadKubeletServerCertificateFile ResilientWatchCacheInitialization
  RotateKubeletServerCertificate RuntimeClassInImageCriApi SchedulerAsyncAPICalls
  SchedulerAsyncPreemption SchedulerPopFromBackoffQ SchedulerQueueingHints SeparateCacheWatchRPC
  SeparateTaintEvictionController SizeBasedListCostEstimate StorageCapacityScoring
  StorageNamespaceIndex StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
  SystemdWatchdog TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions
  TopologyManagerPolicyOptions UnauthenticatedHTTP2DOSMitigation
  WatchCacheInitializationPostStartHook WatchFromStorageWithoutResourceVersion WatchListClient
  WinDSR WinOverlay WindowsCPUAndMemoryAffinity WindowsGracefulNodeShutdown WindowsHostNetwork
)";

bool Lists(absl::string_view names, absl::string_view name) {
  const auto each = absl::StrSplit(names, absl::ByAnyChar(" \n"), absl::SkipEmpty());
  return std::find(each.begin(), each.end(), name) != each.end();
}

}  // namespace

absl::Status CheckFeatureGates(Flags& flags) {
  for (const std::string& setting : flags.TakeList("feature-gates")) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(absl::StripPrefix(setting, "kube:"), '=');
    bool on = false;
    if (absl::SimpleAtob(parts.second, &on) &&
        (Lists(on ? kGatesOn : kGatesOff, parts.first) || Lists(kGatesUnseen, parts.first)))
      continue;
    return Unsupported("feature-gates=" + setting);
  }
  return absl::OkStatus();
}

}  // namespace envtest
