// SPDX-License-Identifier: Apache-2.0
//
// A pod's regular, init and ephemeral containers.
#include <set>
#include <tuple>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/rules/choice.h"
#include "keelson/rules/name_set.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using HostPorts = std::set<std::tuple<std::string_view, std::string_view, std::int32_t>>;

void ValidateContainerPorts(const List<core::v1::ContainerPort>& ports, const Field& field) {
  rules::NameSet names;
  field.Each(ports, [&](const core::v1::ContainerPort& port, const Field& at) {
    if (!port.name().empty() && (at / "name").Name(port.name(), rules::CheckPortName) &&
        !names.Insert(port.name())) {
      (at / "name").Duplicate(port.name());
    }
    if (port.container_port() == 0) {
      (at / "containerPort").Required();
    } else {
      (at / "containerPort").PortNumber(port.container_port());
    }
    if (port.host_port() != 0) (at / "hostPort").PortNumber(port.host_port());
    (at / "protocol").OneOf(port.protocol(), {"SCTP", "TCP", "UDP"});
  });
}

void ClaimHostPorts(const core::v1::Container& container, HostPorts& taken, const Field& field) {
  (field / "ports").Each(container.ports(), [&](const auto& port, const Field& at) {
    if (port.host_port() == 0) return;
    if (taken.emplace(port.host_ip(), port.protocol(), port.host_port()).second) return;
    (at / "hostPort").Duplicate(Cat(port.protocol(), "/", port.host_ip(), "/", port.host_port()));
  });
}

void ValidateResizePolicies(const List<core::v1::ContainerResizePolicy>& policies,
                            std::string_view pod_restart_policy, const Field& field) {
  rules::NameSet resources;
  field.Each(policies, [&](const core::v1::ContainerResizePolicy& policy, const Field& at) {
    const std::string& resource = policy.resource_name();
    const std::string& restart = policy.restart_policy();
    if (!resources.Insert(resource)) at.Duplicate(resource);
    if (field.Present(resource)) field.OneOf(resource, {"cpu", "memory"});
    if (field.Present(restart)) {
      field.OneOf(restart, {"NotRequired", "RestartContainer"});
    }
    if (pod_restart_policy == "Never" && restart != "NotRequired") {
      field.Invalid(restart, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  });
}

void ForbidProbesAndHooks(const core::v1::Container& container, std::string_view detail,
                          const Field& field) {
  rules::ForbidSet(field, detail,
                   {{"lifecycle", container.has_lifecycle()},
                    {"livenessProbe", container.has_liveness_probe()},
                    {"readinessProbe", container.has_readiness_probe()},
                    {"startupProbe", container.has_startup_probe()}});
}

// One run over the containers of one pod.
class ContainerChecker {
 public:
  ContainerChecker(const core::v1::PodSpec& spec, const PodVolumes& volumes,
                   const PodExcuses& excuses)
      : spec_(spec), volumes_(volumes), excuses_(excuses), claims_(spec) {}

  void Regular(const core::v1::Container& container, const Field& field) {
    Common(container, field);
    if (!names_.Insert(container.name())) (field / "name").Duplicate(container.name());
    ValidateProbesAndHooks(container, spec_.termination_grace_period_seconds(), field);
    ClaimHostPorts(container, host_ports_, field);
    if (!spec_.host_network()) return;
    (field / "ports").Each(container.ports(), [](const auto& port, const Field& at) {
      if (port.host_port() == 0 || port.host_port() == port.container_port()) return;
      (at / "hostPort")
          .Invalid(port.host_port(), "must match `containerPort` when `hostNetwork` is true");
    });
  }

  // After the regular ones.
  void Init(const core::v1::Container& container, const Field& field) {
    Common(container, field);
    const std::string& name = container.name();
    if (name.empty() ? names_.Contains(name) : !names_.Insert(name))
      (field / "name").Duplicate(name);
    // Kubernetes lets init containers share the empty name, but no ephemeral one with them.
    if (name.empty()) ephemeral_names_.Insert(name);
    // They run one at a time, so they may share a port.
    HostPorts own_ports;
    ClaimHostPorts(container, own_ports, field);
    if (api::IsSidecar(container)) {
      ValidateProbesAndHooks(container, spec_.termination_grace_period_seconds(), field);
    } else {
      ForbidProbesAndHooks(
          container, "may not be set for init containers without restartPolicy=Always", field);
    }
  }

  // After all others.
  void Ephemeral(const core::v1::EphemeralContainer& ephemeral, const Field& field) {
    const core::v1::Container container = AsContainer(ephemeral);
    const std::string& name = ephemeral.ephemeral_container_common().name();
    Common(container, field);
    if (names_.Contains(name) || !ephemeral_names_.Insert(name)) (field / "name").Duplicate(name);
    const std::string& target = ephemeral.target_container_name();
    if (!target.empty() && !names_.Contains(target))
      (field / "targetContainerName").NotFound(target);
    constexpr std::string_view kDetail = "cannot be set for an Ephemeral Container";
    ForbidProbesAndHooks(container, kDetail, field);
    using core::v1::Container;
    rules::ForbidSet(
        field, kDetail,
        {{"ports",
          !container.ports().empty() || WasGivenEmpty(container, Container::kPortsFieldNumber)},
         {"resources", container.resources().ByteSizeLong() > 0},
         {"resizePolicy", !container.resize_policy().empty() ||
                              WasGivenEmpty(container, Container::kResizePolicyFieldNumber)}});
    (field / "volumeMounts")
        .Each(container.volume_mounts(), [&](const auto& mount, const Field& at) {
          rules::ForbidSet(at, kDetail,
                           {{"subPath", !mount.sub_path().empty()},
                            {"subPathExpr", !mount.sub_path_expr().empty()}});
        });
  }

 private:
  // The two types have the same fields under the same numbers.
  static core::v1::Container AsContainer(const core::v1::EphemeralContainer& ephemeral) {
    core::v1::Container container;
    std::ignore =
        container.ParseFromString(ephemeral.ephemeral_container_common().SerializeAsString());
    return container;
  }

  void Common(const core::v1::Container& container, const Field& field) const {
    const Field name = field / "name";
    if (name.Present(container.name())) name.Name(container.name(), CheckDnsLabel);
    (field / "image").Present(container.image());
    (field / "imagePullPolicy")
        .OneOf(container.image_pull_policy(), {"Always", "IfNotPresent", "Never"});
    (field / "terminationMessagePolicy")
        .OneOf(container.termination_message_policy(), {"File", "FallbackToLogsOnError"});
    ValidateContainerPorts(container.ports(), field / "ports");
    ValidateEnvironment(container, field);
    ValidateMounts(container, volumes_, field);
    ValidateContainerResources(container.resources(), claims_, excuses_, field / "resources");
    ValidateResizePolicies(container.resize_policy(), spec_.restart_policy(),
                           field / "resizePolicy");
  }

  const core::v1::PodSpec& spec_;
  const PodVolumes& volumes_;
  const PodExcuses& excuses_;
  PodClaims claims_;
  rules::NameSet names_;
  rules::NameSet ephemeral_names_;
  HostPorts host_ports_;
};

}  // namespace

void ValidatePodContainers(const core::v1::PodSpec& spec, const PodVolumes& volumes,
                           const PodExcuses& excuses, const Field& field) {
  if (spec.containers().empty()) (field / "containers").Required();
  ContainerChecker checker(spec, volumes, excuses);
  for (int i = 0; i < spec.containers_size(); ++i) {
    checker.Regular(spec.containers(i), field / "containers" / i);
  }
  for (int i = 0; i < spec.init_containers_size(); ++i) {
    checker.Init(spec.init_containers(i), field / "initContainers" / i);
  }
  for (int i = 0; i < spec.ephemeral_containers_size(); ++i) {
    checker.Ephemeral(spec.ephemeral_containers(i), field / "ephemeralContainers" / i);
  }
}

}  // namespace keelson::resources
