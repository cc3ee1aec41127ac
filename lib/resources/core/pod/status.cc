// SPDX-License-Identifier: Apache-2.0
#include <optional>

#include "keelson/api/core/pod.h"
#include "keelson/rules/address.h"
#include "keelson/rules/name_set.h"
#include "resources/core/dual_stack.h"
#include "resources/core/pod/pod.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ContainerStatus;

// A container that has ended for good cannot be reported as anything else. `restartable` names
// those that restart whatever the policy.
void ValidateStaysTerminated(const List<ContainerStatus>& statuses,
                             const List<ContainerStatus>& old, std::string_view policy,
                             const rules::NameSet& restartable, const Field& field) {
  if (policy == "Always") return;
  rules::NameSet alive;
  for (const ContainerStatus& status : statuses) {
    if (!status.state().has_terminated()) alive.Insert(status.name());
  }
  field.Each(old, [&](const ContainerStatus& status, const Field& at) {
    if (!status.state().has_terminated() || restartable.Contains(status.name())) return;
    if (policy == "OnFailure" && status.state().terminated().exit_code() != 0) return;
    if (alive.Contains(status.name())) {
      (at / "state").Forbidden("may not be transitioned to non-terminated state");
    }
  });
}

void ValidateReportedUsers(const List<ContainerStatus>& statuses, std::string_view os,
                           const Field& field) {
  field.Each(statuses, [os](const ContainerStatus& status, const Field& item) {
    if (!status.user().has_linux_user()) return;
    const core::v1::LinuxContainerUser& user = status.user().linux_user();
    const Field at = item / "user" / "linux";
    if (os == "windows") {
      at.Forbidden("cannot be set for a windows pod");
      return;
    }
    (at / "uid").Between(user.uid(), 0, INT32_MAX);
    (at / "gid").Between(user.gid(), 0, INT32_MAX);
    for (int i = 0; i < user.supplemental_groups_size(); ++i) {
      (at / "supplementalGroups" / i).Between(user.supplemental_groups(i), 0, INT32_MAX);
    }
  });
}

void ValidateContainerStatuses(const core::v1::Pod& pod, const core::v1::Pod& old,
                               const Field& field) {
  rules::NameSet sidecars;
  for (const auto& container : pod.spec().init_containers()) {
    if (api::IsSidecar(container)) sidecars.Insert(container.name());
  }
  const auto validate = [&](const auto& now, const auto& was, std::string_view policy,
                            const Field& at) {
    ValidateStaysTerminated(now, was, policy, sidecars, at);
    ValidateReportedUsers(now, pod.spec().os().name(), at);
  };
  const core::v1::PodStatus& status = pod.status();
  validate(status.container_statuses(), old.status().container_statuses(),
           pod.spec().restart_policy(), field / "containerStatuses");
  validate(status.init_container_statuses(), old.status().init_container_statuses(),
           pod.spec().restart_policy(), field / "initContainerStatuses");
  validate(status.ephemeral_container_statuses(), old.status().ephemeral_container_statuses(),
           "Never", field / "ephemeralContainerStatuses");
}

// For PodIP and HostIP. A malformed address that is stored may stay.
template <typename T>
void ValidateReportedIps(const List<T>& addresses, const List<T>& old, const Field& field) {
  rules::NameSet stored;
  for (const T& address : old) stored.Insert(address.ip());
  int v4 = 0;
  int v6 = 0;
  field.Each(addresses, [&](const T& address, const Field& at) {
    if (const std::optional<IpAddress> ip = IpAddress::Parse(address.ip())) {
      ++(ip->is_v6() ? v6 : v4);
    } else if (!stored.Contains(address.ip())) {
      rules::ValidateAddress(address.ip(), at);
    }
  });
  ValidateOnePerFamily(addresses.size(), v4, v6, field);
}

void ValidateObservedGeneration(std::int64_t generation, const Field& parent) {
  if (generation >= 0) return;
  (parent / "observedGeneration").Invalid(generation, "must be a non-negative integer");
}

void ValidateClaimStatuses(const core::v1::Pod& pod, const Field& field) {
  rules::NameSet declared;
  for (const auto& claim : pod.spec().resource_claims()) declared.Insert(claim.name());
  rules::NameSet seen;
  field.Each(pod.status().resource_claim_statuses(), [&](const auto& claim, const Field& item) {
    const Field at = item / "name";
    if (!declared.Contains(claim.name())) {
      at.Invalid(claim.name(), "must match the name of an entry in `spec.resourceClaims`");
    }
    if (!seen.Insert(claim.name())) at.Duplicate(claim.name());
    if (claim.has_resource_claim_name()) at.Name(claim.resource_claim_name(), CheckDnsSubdomain);
  });
}

}  // namespace

void ValidatePodStatus(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& root) {
  const core::v1::PodStatus& status = pod.status();
  const Field field = root / "status";
  ValidateFixedAnnotations(pod, *old, root);
  (field / "conditions").Each(status.conditions(), [](const auto& condition, const Field& at) {
    (at / "Type").Name(condition.type(), CheckQualifiedName);  // Kubernetes spells it so.
    ValidateObservedGeneration(condition.observed_generation(), at);
  });
  if (!status.nominated_node_name().empty() &&
      status.nominated_node_name() != old->status().nominated_node_name()) {
    (field / "nominatedNodeName").Name(status.nominated_node_name(), CheckDnsSubdomain);
  }
  ValidateObservedGeneration(status.observed_generation(), field);
  (field / "qosClass").Immutable(status.qos_class(), old->status().qos_class());
  ValidateContainerStatuses(pod, *old, field);
  ValidateClaimStatuses(pod, field / "resourceClaimStatuses");
  ValidateReportedIps(status.pod_ips(), old->status().pod_ips(), field / "podIPs");
  ValidateReportedIps(status.host_ips(), old->status().host_ips(), field / "hostIPs");
  if (!status.host_ips().empty() && status.host_ips(0).ip() != status.host_ip()) {
    (field / "hostIPs" / 0 / "ip").Invalid(status.host_ips(0).ip(), "must be equal to `hostIP`");
  }
}

}  // namespace keelson::resources
