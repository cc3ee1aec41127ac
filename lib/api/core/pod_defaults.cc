// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "api/core/claim_spec.h"
#include "api/core/pod_topics.h"
#include "re2/re2.h"

namespace keelson::rules {
namespace {

template <typename Visit>
void EditContainers(core::v1::PodSpec& spec, const Visit& visit) {
  for (auto& container : *spec.mutable_init_containers()) visit(container);
  for (auto& container : *spec.mutable_containers()) visit(container);
  for (auto& container : *spec.mutable_ephemeral_containers()) {
    visit(*container.mutable_ephemeral_container_common());
  }
}

template <typename T, typename Test>
void EraseItems(List<T>& items, const Test& test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

// Whether it is a well-formed image reference whose tag is "latest", said or implied.
bool IsLatestImage(std::string_view image) {
  const std::string_view named = image.substr(0, image.find('@'));
  const bool tagged = named.find(':', named.rfind('/') + 1) != std::string_view::npos;
  if (tagged ? !named.ends_with(":latest") : named.size() < image.size()) return false;
  static const auto* const kReference =
      new RE2(R"((?:(?:[a-zA-Z0-9](?:[a-zA-Z0-9.-]*[a-zA-Z0-9])?|\[[0-9a-fA-F:]+\])(?::\d+)?/)?)"
              R"([a-z0-9]+(?:(?:[._/]|__|-+)[a-z0-9]+)*(?::latest)?)"
              R"((?:@sha(?:256:[0-9a-f]{64}|384:[0-9a-f]{96}|512:[0-9a-f]{128}))?)");
  return RE2::FullMatch({image.data(), image.size()}, *kReference);
}

void RoundRequirements(core::v1::ResourceRequirements& resources) {
  DefaultResourceList(*resources.mutable_limits());
  DefaultResourceList(*resources.mutable_requests());
}

void DefaultPodVolume(core::v1::VolumeSource& source) {
  if (source.ByteSizeLong() == 0) source.mutable_empty_dir();
  if (source.ephemeral().has_volume_claim_template()) {
    DefaultClaimSpec(*source.mutable_ephemeral()->mutable_volume_claim_template()->mutable_spec());
  }
}

void DropDisabledVolumes(core::v1::PodSpec& spec) {
  NameSet images;
  for (core::v1::Volume& volume : *spec.mutable_volumes()) {
    if (volume.volume_source().has_image()) images.Insert(volume.name());
    if (!volume.volume_source().has_projected()) continue;
    for (auto& source : *volume.mutable_volume_source()->mutable_projected()->mutable_sources()) {
      source.clear_cluster_trust_bundle();
      source.clear_pod_certificate();
    }
  }
  EditContainers(spec, [&](auto& container) {
    EraseItems(*container.mutable_volume_mounts(),
               [&](const auto& mount) { return images.Contains(mount.name()); });
  });
  EraseItems(*spec.mutable_volumes(),
             [](const auto& volume) { return volume.volume_source().has_image(); });
}

void DropDisabledFields(core::v1::PodSpec& spec) {
  spec.clear_hostname_override();
  DropDisabledVolumes(spec);
  // Only a sidecar has a restart policy of its own.
  for (auto& container : *spec.mutable_containers()) container.clear_restart_policy();
  for (auto& container : *spec.mutable_init_containers()) {
    if (!IsSidecar(container)) container.clear_restart_policy();
  }
  for (auto& container : *spec.mutable_ephemeral_containers()) {
    container.mutable_ephemeral_container_common()->clear_restart_policy();
  }
  EditContainers(spec, [](auto& container) {
    container.clear_restart_policy_rules();
    for (core::v1::EnvVar& variable : *container.mutable_env()) {
      if (variable.has_value_from()) variable.mutable_value_from()->clear_file_key_ref();
    }
    if (container.lifecycle().has_stop_signal()) {
      container.mutable_lifecycle()->clear_stop_signal();
      if (container.lifecycle().ByteSizeLong() == 0) container.clear_lifecycle();
    }
  });
}

void RequestWhatIsLimited(core::v1::ResourceRequirements& resources) {
  for (const auto& limit : resources.limits()) resources.mutable_requests()->insert(limit);
}

void DefaultPodLevelResources(core::v1::PodSpec& spec) {
  if (spec.resources().limits().empty() && spec.resources().requests().empty()) return;
  QuantityMap& limits = *spec.mutable_resources()->mutable_limits();
  QuantityMap& requests = *spec.mutable_resources()->mutable_requests();
  for (const auto& [name, amount] : PeakOfContainers(spec, Bound::kLimits)) {
    if (IsHugePages(name) && !requests.contains(name)) limits.insert({name, amount.ToMessage()});
  }
  if (limits.empty()) return;
  for (const auto& [name, amount] : PeakOfContainers(spec, Bound::kRequests)) {
    if (name == "cpu" || name == "memory") requests.insert({name, amount.ToMessage()});
  }
  for (const auto& limit : limits) {
    if (IsPodLevelResource(limit.first)) requests.insert(limit);
  }
}

void DefaultPodStatus(core::v1::PodStatus& status) {
  // Where the two disagree, the older field wins.
  if (status.pod_ip().empty()) {
    if (!status.pod_ips().empty()) status.set_pod_ip(status.pod_ips(0).ip());
  } else if (status.pod_ips().empty() || status.pod_ips(0).ip() != status.pod_ip()) {
    status.clear_pod_ips();
    status.add_pod_ips()->set_ip(status.pod_ip());
  }
  for (auto* list : {status.mutable_init_container_statuses(), status.mutable_container_statuses(),
                     status.mutable_ephemeral_container_statuses()}) {
    for (core::v1::ContainerStatus& container : *list) {
      DefaultResourceList(*container.mutable_allocated_resources());
      if (container.has_resources()) RoundRequirements(*container.mutable_resources());
    }
  }
}

void DefaultPod(core::v1::Pod& pod) {
  core::v1::PodSpec& spec = *pod.mutable_spec();
  DefaultPodSpec(spec);
  for (auto* list : {spec.mutable_init_containers(), spec.mutable_containers()}) {
    for (core::v1::Container& container : *list) {
      RequestWhatIsLimited(*container.mutable_resources());
      for (core::v1::ContainerPort& port : *container.mutable_ports()) {
        if (spec.host_network() && port.host_port() == 0) port.set_host_port(port.container_port());
      }
    }
  }
  DefaultPodLevelResources(spec);
  if (!spec.has_enable_service_links()) spec.set_enable_service_links(true);
  if (spec.termination_grace_period_seconds() < 0) spec.set_termination_grace_period_seconds(1);
  if (pod.has_status()) DefaultPodStatus(*pod.mutable_status());
}

}  // namespace

void DefaultResourceList(QuantityMap& resources) {
  for (auto& [name, message] : resources) {
    const Quantity amount = AmountOf(message);
    if (amount.is_integer()) continue;
    if (const Quantity rounded = amount.RoundedUp(3); rounded != amount) {
      message = rounded.ToMessage();
    }
  }
}

void DefaultPodSpec(core::v1::PodSpec& spec) {
  EditContainers(spec, [](auto& container) {
    if (container.image_pull_policy().empty()) {
      container.set_image_pull_policy(IsLatestImage(container.image()) ? "Always" : "IfNotPresent");
    }
    RoundRequirements(*container.mutable_resources());
  });
  for (auto& volume : *spec.mutable_volumes()) DefaultPodVolume(*volume.mutable_volume_source());
  DefaultResourceList(*spec.mutable_overhead());
  if (spec.has_resources()) RoundRequirements(*spec.mutable_resources());
  // One setting under two names, of which the newer wins.
  if (spec.service_account_name().empty()) spec.set_service_account_name(spec.service_account());
  spec.set_service_account(spec.service_account_name());
  DropDisabledFields(spec);
}

std::map<std::string, Quantity> PeakOfContainers(const core::v1::PodSpec& spec, Bound bound) {
  const auto amounts = [bound](const core::v1::Container& container) -> const QuantityMap& {
    return bound == Bound::kLimits ? container.resources().limits()
                                   : container.resources().requests();
  };
  std::map<std::string, Quantity> running;
  std::map<std::string, Quantity> peak;
  const auto start = [&](const core::v1::Container& container, bool stays) {
    for (const auto& [name, amount] : amounts(container)) {
      const Quantity total = running[name] + AmountOf(amount);
      peak[name] = std::max(total, peak[name]);
      if (stays) running[name] = total;
    }
  };
  for (const auto& container : spec.init_containers()) start(container, IsSidecar(container));
  for (const auto& container : spec.containers()) start(container, true);
  return peak;
}

void AddPodDefaults(Scheme::Builder& builder) {
  builder.AddDefaults<core::v1::Pod>(DefaultPod);
  builder.AddDefaults<core::v1::PodTemplate>([](core::v1::PodTemplate& object) {
    DefaultPodSpec(*object.mutable_template_()->mutable_spec());
  });
}

}  // namespace keelson::rules
