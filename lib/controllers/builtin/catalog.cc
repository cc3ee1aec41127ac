// SPDX-License-Identifier: Apache-2.0
#include "controllers/builtin/catalog.h"

#include <algorithm>

#include "base/strings.h"
#include "controllers/builtin/rivals.h"
#include "controllers/service_labels.h"
#include "keelson/api/admissionregistration/v1/types.pb.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/controllers/deployment.h"
#include "keelson/controllers/disruption.h"
#include "keelson/controllers/endpoints.h"
#include "keelson/controllers/jobs.h"
#include "keelson/controllers/nodes.h"
#include "keelson/controllers/policy_status.h"
#include "keelson/controllers/replication.h"
#include "keelson/controllers/scheduler.h"
#include "keelson/controllers/sets.h"
#include "keelson/controllers/volumes.h"

namespace keelson {
namespace controllers {
namespace {

template <MessageType... T>
bool IsAnyOf(const GroupKind& kind, const ObjectMeta& /*metadata*/) {
  return ((kind.kind == KindOf<T>().gvk.kind && kind.group == KindOf<T>().gvk.group) || ...);
}

// Endpoints count, as their Service may have gone while nothing ran.
bool IsEndpointsWork(const GroupKind& kind, const ObjectMeta& metadata) {
  return IsUsersService(kind, metadata) ||
         (kind.kind == "Endpoints" && IsManagedEndpoints(metadata));
}

// Likewise for a pod that its Job's finalizer holds.
bool IsJobsWork(const GroupKind& kind, const ObjectMeta& metadata) {
  return IsAnyOf<batch::v1::Job>(kind, metadata) ||
         std::ranges::count(metadata.finalizers(), "batch.kubernetes.io/job-tracking") > 0;
}

template <void (*Add)(Manager&, const ControllerOptions&)>
absl::Status Launching(const Launch& launch) {
  Add(launch.manager, launch.workers());
  return absl::OkStatus();
}

absl::Status LaunchEndpoints(const Launch& launch) {
  return AddEndpointsController(launch.manager, {.workers = launch.options.workers});
}

absl::Status LaunchReplication(const Launch& launch) {
  return AddReplicationController(launch.manager, {.workers = launch.options.workers});
}

absl::Status LaunchScheduler(const Launch& launch) {
  return AddScheduler(launch.manager, {.workers = launch.options.workers});
}

absl::Status LaunchAccounts(const Launch& launch) {
  AddDefaultAccounts(launch.manager, launch.workers(), launch.furnishings);
  return absl::OkStatus();
}

absl::Status LaunchRootCa(const Launch& launch) {
  AddRootCaPublisher(launch.manager, launch.options, launch.furnishings);
  return absl::OkStatus();
}

absl::Status LaunchNodeLifecycle(const Launch& launch) {
  AddNodeLifecycleController(
      launch.manager, {.controller = launch.workers(), .local_nodes = launch.options.local_nodes});
  return absl::OkStatus();
}

using Switches = BuiltinControllerOptions;
constexpr std::string_view kManager = kKubeControllerManager;
constexpr auto kWorkloads = &Switches::workloads;
using Claim = core::v1::PersistentVolumeClaim;
using Disk = core::v1::PersistentVolume;

constexpr BuiltinController kBuiltinCatalog[] = {
    {"garbage-collector", "garbagecollector", kManager, &Switches::garbage_collector},
    {"namespace", "", kManager, &Switches::namespace_deletion},
    {"resourcequota", "", kManager, &Switches::resource_quota},
    {"endpoints", "endpoint", kManager, &Switches::endpoints, IsEndpointsWork, LaunchEndpoints},
    {"replicationcontroller", "", kManager, &Switches::replication,
     IsAnyOf<core::v1::ReplicationController>, LaunchReplication},
    {"scheduler", "", kKubeScheduler, &Switches::scheduler, IsAnyOf<core::v1::Node>,
     LaunchScheduler},
    {"validatingadmissionpolicy-status", "", kManager, &Switches::policy_status,
     IsAnyOf<admissionregistration::v1::ValidatingAdmissionPolicy>,
     Launching<AddPolicyStatusController>},

    {"deployment", "", kManager, kWorkloads, IsAnyOf<apps::v1::Deployment>,
     Launching<AddDeploymentController>},
    {"replicaset", "", kManager, kWorkloads, IsAnyOf<apps::v1::ReplicaSet>,
     Launching<AddReplicaSetController>},
    {"statefulset", "", kManager, kWorkloads, IsAnyOf<apps::v1::StatefulSet>,
     Launching<AddStatefulSetController>},
    {"daemonset", "", kManager, kWorkloads, IsAnyOf<apps::v1::DaemonSet>,
     Launching<AddDaemonSetController>},
    {"job", "", kManager, kWorkloads, IsJobsWork, Launching<AddJobController>},
    {"cronjob", "", kManager, kWorkloads, IsAnyOf<batch::v1::CronJob>,
     Launching<AddCronJobController>},
    {"ttl-after-finished", "", kManager, kWorkloads, IsAnyOf<batch::v1::Job>,
     Launching<AddTtlAfterFinishedController>},
    {"disruption", "", kManager, kWorkloads, IsAnyOf<policy::v1::PodDisruptionBudget>,
     Launching<AddDisruptionController>},

    {"persistentvolume-binder", "", kManager, kWorkloads, IsAnyOf<Claim, Disk>,
     Launching<AddVolumeBinder>},
    {"provisioner", "", "", kWorkloads, IsAnyOf<Claim, Disk>, Launching<AddSimulatedProvisioner>},
    {"ephemeral-volume", "", kManager, kWorkloads, IsAnyOf<core::v1::Pod>,
     Launching<AddEphemeralVolumeController>},
    {"pvc-protection", "persistentvolumeclaim-protection", kManager, kWorkloads, IsAnyOf<Claim>,
     Launching<AddClaimProtectionController>},
    {"pv-protection", "persistentvolume-protection", kManager, kWorkloads, IsAnyOf<Disk>,
     Launching<AddVolumeProtectionController>},

    {"serviceaccount", "", kManager, kWorkloads, IsAnyOf<core::v1::Namespace>, LaunchAccounts},
    {"root-ca-cert-publisher", "root-ca-certificate-publisher", kManager, kWorkloads,
     IsAnyOf<core::v1::Namespace>, LaunchRootCa},
    {"node-lifecycle", "nodelifecycle", kManager, kWorkloads, IsAnyOf<core::v1::Node>,
     LaunchNodeLifecycle},
    {"pod-garbage-collector", "podgc", kManager, kWorkloads, IsAnyOf<core::v1::Pod>,
     Launching<AddPodGarbageCollector>},
};

absl::StatusOr<std::set<std::string>> CatalogNames(const std::vector<std::string>& given) {
  std::set<std::string> names;
  for (const std::string& text : given) {
    std::string_view stem = text;
    if (stem.ends_with("-controller")) stem.remove_suffix(std::string_view("-controller").size());
    const auto* found = std::ranges::find_if(kBuiltinCatalog, [&](const BuiltinController& one) {
      return !stem.empty() && (stem == one.name || stem == one.alias);
    });
    if (found == std::end(kBuiltinCatalog)) {
      std::string known;
      for (const auto& one : kBuiltinCatalog) Append(known, known.empty() ? "" : ", ", one.name);
      return absl::InvalidArgumentError(
          Cat("there is no built-in controller ", Quote(text), "; there are ", known));
    }
    names.emplace(found->name);
  }
  return names;
}

}  // namespace

std::span<const BuiltinController> BuiltinCatalog() { return kBuiltinCatalog; }

bool IsUsersService(const GroupKind& kind, const ObjectMeta& metadata) {
  return kind.kind == "Service" && kind.group.empty() &&
         (metadata.name() != "kubernetes" || metadata.namespace_() != "default");
}

}  // namespace controllers

absl::StatusOr<std::set<std::string>> ChosenControllers(const BuiltinControllerOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(auto chosen, controllers::CatalogNames(options.enabled));
  KEELSON_ASSIGN_OR_RETURN(const auto disabled, controllers::CatalogNames(options.disabled));
  for (const controllers::BuiltinController& one : controllers::BuiltinCatalog()) {
    const std::string name(one.name);
    if (!disabled.contains(name)) {
      if (options.*one.by_default && !options.only_enabled) chosen.insert(name);
    } else if (chosen.contains(name)) {
      return absl::InvalidArgumentError(
          Cat("the controller ", Quote(name), " is both enabled and disabled"));
    }
  }
  return chosen;
}

}  // namespace keelson
