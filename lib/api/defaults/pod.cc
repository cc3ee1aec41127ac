// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/pod.h"

#include <string_view>

#include "api/defaults/defaults.h"
#include "re2/re2.h"

namespace keelson::api {
namespace {

// The length of an image's repository within its registry. `name` has no tag.
std::size_t RepositorySize(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return name.size() + std::string_view("library/").size();
  const std::string_view first = name.substr(0, slash);
  const bool is_host = first == "localhost" || first.find_first_of(".:") != std::string_view::npos;
  return is_host ? name.size() - slash - 1 : name.size();
}

// Whether it is a well-formed image reference whose tag is "latest", said or implied.
bool IsLatestImage(std::string_view image) {
  const std::string_view named = image.substr(0, image.find('@'));
  const bool tagged = named.find(':', named.rfind('/') + 1) != std::string_view::npos;
  if (tagged ? !named.ends_with(":latest") : named.size() < image.size()) return false;
  const bool is_bare_id =
      image.size() == 64 && image.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (is_bare_id || RepositorySize(tagged ? named.substr(0, named.rfind(':')) : named) > 255) {
    return false;
  }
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
}

// Very old nodes would run what these name, unseen by admission.
void DropInitContainerAnnotations(meta::v1::ObjectMeta& metadata) {
  if (metadata.annotations().empty()) return;
  for (const char* key :
       {"pod.alpha.kubernetes.io/init-containers",
        "pod.alpha.kubernetes.io/init-container-statuses", "pod.beta.kubernetes.io/init-containers",
        "pod.beta.kubernetes.io/init-container-statuses"}) {
    metadata.mutable_annotations()->erase(key);
  }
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
  if (pod.has_metadata()) DropInitContainerAnnotations(*pod.mutable_metadata());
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

void DefaultStoredTemplate(core::v1::PodTemplate& object) {
  DefaultPodTemplate(*object.mutable_template_());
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

void DefaultPodTemplate(core::v1::PodTemplateSpec& pod) {
  DefaultPodSpec(*pod.mutable_spec());
  if (pod.has_metadata()) DropInitContainerAnnotations(*pod.mutable_metadata());
}

void AddPodDefaults(Scheme::Builder& builder) {
  AddDefaults<DefaultPod>(builder);
  AddDefaults<DefaultStoredTemplate>(builder);
}

}  // namespace keelson::api
