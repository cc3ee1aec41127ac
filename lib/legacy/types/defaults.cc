// SPDX-License-Identifier: Apache-2.0
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/v1beta3.pb.h"
#include "keelson/meta/int_or_string.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

// `Spec` is a flat ContainerManifest, or v1beta3's PodSpec.
template <typename Spec>
void DefaultContainersAndVolumes(Spec& spec, std::string_view pull_policy_prefix) {
  if (spec.dns_policy().empty()) spec.set_dns_policy("ClusterFirst");
  for (auto& volume : *spec.mutable_volumes()) {
    if (volume.source().ByteSizeLong() == 0) volume.mutable_source()->mutable_empty_dir();
  }
  for (auto& container : *spec.mutable_containers()) {
    if (container.image_pull_policy().empty()) {
      container.set_image_pull_policy(std::string(pull_policy_prefix) +
                                      HistoricalPullPolicy(container.image()));
    }
    for (core::v1::ContainerPort& port : *container.mutable_ports()) {
      if (spec.host_network() && port.host_port() == 0) port.set_host_port(port.container_port());
    }
  }
}

void DefaultDesiredState(flat::PodState& state) {
  flat::ContainerManifest& manifest = *state.mutable_manifest();
  DefaultContainersAndVolumes(manifest, "Pull");
  if (manifest.restart_policy().ByteSizeLong() == 0) {
    manifest.mutable_restart_policy()->mutable_always();
  }
}

template <typename Map>
void FillIfEmpty(Map& map, const Map& fallback) {
  if (map.empty()) map = fallback;
}

void DefaultTargetPort(meta::v1::IntOrString& target, std::int32_t port) {
  if (IsInt(target) ? target.int_val() == 0 : target.str_val().empty()) {
    target = MakeIntOrString(port);
  }
}

void DefaultHistorical(flat::Pod& pod) { DefaultDesiredState(*pod.mutable_desired_state()); }

void DefaultHistorical(v1beta3::Pod& pod) { DefaultContainersAndVolumes(*pod.mutable_spec(), ""); }

void DefaultHistorical(flat::ReplicationController& controller) {
  flat::ReplicationControllerState& state = *controller.mutable_desired_state();
  flat::PodTemplate& pod = *state.mutable_pod_template();
  FillIfEmpty(*state.mutable_replica_selector(), pod.labels());
  FillIfEmpty(*controller.mutable_labels(), pod.labels());
  DefaultDesiredState(*pod.mutable_desired_state());
}

void DefaultHistorical(v1beta3::ReplicationController& controller) {
  v1beta3::ReplicationControllerSpec& spec = *controller.mutable_spec();
  if (!spec.has_template_()) return;
  v1beta3::PodTemplateSpec& pod = *spec.mutable_template_();
  FillIfEmpty(*spec.mutable_selector(), pod.metadata().labels());
  FillIfEmpty(*controller.mutable_metadata()->mutable_labels(), pod.metadata().labels());
  DefaultContainersAndVolumes(*pod.mutable_spec(), "");
}

void DefaultHistorical(flat::Service& service) {
  DefaultTargetPort(*service.mutable_container_port(), service.port());
  for (flat::ServicePort& port : *service.mutable_ports()) {
    DefaultTargetPort(*port.mutable_container_port(), port.port());
  }
}

void DefaultHistorical(v1beta3::Service& service) {
  for (v1beta3::ServicePort& port : *service.mutable_spec()->mutable_ports()) {
    DefaultTargetPort(*port.mutable_target_port(), port.port());
  }
}

void DefaultHistorical(flat::Minion& minion) {
  if (minion.external_id().empty()) minion.set_external_id(minion.metadata().id());
}

void DefaultHistorical(v1beta3::Node& node) {
  if (node.spec().external_id().empty())
    node.mutable_spec()->set_external_id(node.metadata().name());
}

// By type, as one type serves several kinds.
template <typename... Types>
void AddDefaultsOfType(Scheme::Builder& builder, const Kind& kind) {
  const auto add = [&]<typename T>(const T& prototype) {
    if (kind.prototype != &prototype) return;
    builder.AddDefaults(kind.gvk, [](Object& object) { DefaultHistorical(object.As<T>()); });
  };
  (add(Types::default_instance()), ...);
}

}  // namespace

std::string HistoricalPullPolicy(std::string_view image) {
  return image.substr(image.rfind(':') + 1) == "latest" ? "Always" : "IfNotPresent";
}

void AddHistoricalDefaults(Scheme::Builder& builder, const Kind& kind) {
  AddDefaultsOfType<flat::Pod, flat::ReplicationController, flat::Service, flat::Minion,
                    v1beta3::Pod, v1beta3::ReplicationController, v1beta3::Service, v1beta3::Node>(
      builder, kind);
}

}  // namespace keelson::legacy
