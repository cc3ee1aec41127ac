// SPDX-License-Identifier: Apache-2.0
//
// Pods, and the controllers that hold a template of one.
#include <algorithm>
#include <vector>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

using core::v1::PodSpec;
using core::v1::PodStatus;
using core::v1::ReplicationControllerSpec;

void ManifestToV1(const flat::ContainerManifest& from, PodSpec& to, const Site& /*site*/) {
  const flat::RestartPolicy& policy = from.restart_policy();
  if (policy.has_always()) {
    to.set_restart_policy("Always");
  } else if (policy.has_never()) {
    to.set_restart_policy("Never");
  } else if (policy.has_on_failure()) {
    to.set_restart_policy("OnFailure");
  }
}

void RestartPolicyToFlat(const PodSpec& from, flat::RestartPolicy& to, const Site& site) {
  if (from.restart_policy() == "Always") {
    to.mutable_always();
  } else if (from.restart_policy() == "Never") {
    to.mutable_never();
  } else if (from.restart_policy() == "OnFailure") {
    to.mutable_on_failure();
  } else if (!from.restart_policy().empty()) {
    site.Lose(site.path() / "restartPolicy");
  }
}

void PodStateToV1(const flat::PodState& from, PodStatus& to, const Site& site) {
  if (std::ranges::count(kPodPhases, from.status(), &Spelling::flat) == 0) {
    std::vector<std::string_view> supported;
    for (const Spelling& phase : std::span(kPodPhases).subspan(1)) supported.push_back(phase.flat);
    site.errors().NotSupported(site.path() / "status", from.status(), supported);
  }
  to.set_phase(SpellInV1(kPodPhases, from.status()));

  std::vector<std::string> names;
  for (const auto& entry : from.info()) names.push_back(entry.first);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    core::v1::ContainerStatus& status = *to.add_container_statuses();
    site.Convert(from.info().at(name), status, (site.path() / "info").Key(name));
    status.set_name(name);
  }
}

void PodStatusToFlat(const PodStatus& from, flat::PodState& to, const Site& site) {
  to.set_status(SpellFlat(kPodPhases, from.phase()));
  for (int i = 0; i < from.container_statuses_size(); ++i) {
    const core::v1::ContainerStatus& status = from.container_statuses(i);
    const FieldPath path = site.path() / "containerStatuses" / i;
    if (to.info().contains(status.name())) {
      site.Lose(path);
    } else {
      site.Convert(status, (*to.mutable_info())[status.name()], path);
    }
  }
}

void AddManifestDifferences(Differences& differences, FlatVersion version) {
  differences.AddHook<flat::ContainerManifest, PodSpec>({"version", "restart_policy"},
                                                        ManifestToV1);
  differences.AddHook<PodSpec, flat::ContainerManifest>(
      {"restart_policy"}, [version](const auto& from, auto& to, const Site& site) {
        // The two really are crossed.
        to.set_version(version == FlatVersion::kV1beta1 ? "v1beta2" : "v1beta1");
        RestartPolicyToFlat(from, *to.mutable_restart_policy(), site);
      });
  differences.Add<flat::Volume, core::v1::Volume>({{"source", "volume_source"}});
  differences.Add<flat::VolumeSource, core::v1::VolumeSource>(
      {{"host_dir", "host_path"}, {"persistent_disk", "gce_persistent_disk"}});
  differences.Add<flat::SecretVolumeSource, core::v1::SecretVolumeSource>(
      {{"target.name", "secret_name"}});
}

void AddPodStateDifferences(Differences& differences) {
  differences.Add<flat::Pod, core::v1::Pod>({{"current_state", "status"}});
  differences.AddHook<core::v1::Pod, flat::Pod>({}, [](const auto& from, auto& to, const Site&) {
    to.mutable_current_state()->set_host(from.spec().node_name());
  });
  differences.AddHook<flat::PodState, PodStatus>({"manifest", "host", "status", "info"},
                                                 PodStateToV1);
  differences.AddHook<PodStatus, flat::PodState>({"phase", "container_statuses"}, PodStatusToFlat);
  differences.Add<flat::ContainerStatus, core::v1::ContainerStatus>();
  // The name is the key in `info`.
  differences.AddHook<core::v1::ContainerStatus, flat::ContainerStatus>(
      {"name"}, [](const auto&, auto&, const Site&) {});
  AddConditionDifferences<flat::PodCondition, core::v1::PodCondition>(differences);
}

void AddControllerDifferences(Differences& differences) {
  differences.Add<flat::ReplicationController, core::v1::ReplicationController>(
      {{"labels", "metadata.labels"}, {"desired_state", "spec"}, {"current_state", "status"}});
  differences.Add<flat::ReplicationControllerState, ReplicationControllerSpec>(
      {{"replica_selector", "selector"}, {"pod_template", "template"}});
  differences.Add<flat::PodTemplate, core::v1::PodTemplateSpec>(
      {{"annotations", "metadata.annotations"}});

  // Unset means one in v1, and would be read as none.
  const auto count_replicas = [](const ReplicationControllerSpec& from, auto& to, const Site&) {
    if (!from.has_replicas()) to.set_replicas(1);
  };
  differences.AddHook<ReplicationControllerSpec, flat::ReplicationControllerState>({},
                                                                                   count_replicas);
  differences.AddHook<ReplicationControllerSpec, v1beta3::ReplicationControllerSpec>(
      {}, count_replicas);
}

}  // namespace

void AddPodDifferences(Differences& differences, FlatVersion version) {
  differences.Add<v1beta3::PodSpec, PodSpec>({{"host", "node_name"}});
  differences.Add<v1beta3::Volume, core::v1::Volume>({{"source", "volume_source"}});

  const std::vector<Differences::Rename> pod = {{"labels", "metadata.labels"},
                                                {"desired_state.manifest", "spec"},
                                                {"desired_state.host", "spec.node_name"},
                                                {"node_selector", "spec.node_selector"}};
  differences.Add<flat::Pod, core::v1::Pod>(pod);
  differences.Add<flat::PodTemplate, core::v1::PodTemplateSpec>(pod);
  AddManifestDifferences(differences, version);
  AddPodStateDifferences(differences);
  AddControllerDifferences(differences);
}

}  // namespace keelson::legacy
