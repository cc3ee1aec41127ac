// SPDX-License-Identifier: Apache-2.0
//
// The fields of a pod whose features Kubernetes has off by default. A write loses them, unless the
// stored object uses that feature: a server that has it on may share the storage.
#include <algorithm>

#include "keelson/api/core/pod.h"
#include "keelson/rules/name_set.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::PodSpec;

struct GatedFeature {
  bool (*is_used)(const PodSpec& spec);
  void (*drop)(PodSpec& spec);
};

bool HasHostnameOverride(const PodSpec& spec) { return spec.has_hostname_override(); }
void DropHostnameOverride(PodSpec& spec) { spec.clear_hostname_override(); }

template <typename T, typename Test>
void EraseItems(List<T>& items, const Test& test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

bool IsImageVolume(const core::v1::Volume& volume) { return volume.volume_source().has_image(); }

bool HasImageVolumes(const PodSpec& spec) {
  return std::ranges::any_of(spec.volumes(), IsImageVolume);
}

void DropImageVolumes(PodSpec& spec) {
  if (!HasImageVolumes(spec)) return;
  rules::NameSet images;
  for (const core::v1::Volume& volume : spec.volumes()) {
    if (IsImageVolume(volume)) images.Insert(volume.name());
  }
  api::EditContainers(spec, [&](auto& container) {
    EraseItems(*container.mutable_volume_mounts(),
               [&](const auto& mount) { return images.Contains(mount.name()); });
  });
  EraseItems(*spec.mutable_volumes(), IsImageVolume);
}

template <auto kHas>
bool HasProjections(const PodSpec& spec) {
  for (const core::v1::Volume& volume : spec.volumes()) {
    for (const auto& source : volume.volume_source().projected().sources()) {
      if ((source.*kHas)()) return true;
    }
  }
  return false;
}

template <auto kClear>
void DropProjections(PodSpec& spec) {
  for (core::v1::Volume& volume : *spec.mutable_volumes()) {
    if (!volume.volume_source().has_projected()) continue;
    for (auto& source : *volume.mutable_volume_source()->mutable_projected()->mutable_sources()) {
      (source.*kClear)();
    }
  }
}

// Without this feature, only a sidecar has a restart policy of its own.
bool HasRestartRules(const PodSpec& spec) {
  for (const auto& container : spec.containers()) {
    if (container.has_restart_policy()) return true;
  }
  for (const auto& container : spec.init_containers()) {
    if (container.has_restart_policy() && !api::IsSidecar(container)) return true;
  }
  for (const auto& container : spec.ephemeral_containers()) {
    if (container.ephemeral_container_common().has_restart_policy()) return true;
  }
  return AnyContainer(spec, [](const auto& one) { return !one.restart_policy_rules().empty(); });
}

void DropRestartRules(PodSpec& spec) {
  for (auto& container : *spec.mutable_containers()) container.clear_restart_policy();
  for (auto& container : *spec.mutable_init_containers()) {
    if (!api::IsSidecar(container)) container.clear_restart_policy();
  }
  for (auto& container : *spec.mutable_ephemeral_containers()) {
    container.mutable_ephemeral_container_common()->clear_restart_policy();
  }
  api::EditContainers(spec, [](auto& container) { container.clear_restart_policy_rules(); });
}

bool HasVariableFiles(const PodSpec& spec) {
  return AnyContainer(spec, [](const auto& container) {
    for (const core::v1::EnvVar& variable : container.env()) {
      if (variable.value_from().has_file_key_ref()) return true;
    }
    return false;
  });
}

void DropVariableFiles(PodSpec& spec) {
  api::EditContainers(spec, [](auto& container) {
    for (core::v1::EnvVar& variable : *container.mutable_env()) {
      if (variable.has_value_from()) variable.mutable_value_from()->clear_file_key_ref();
    }
  });
}

bool HasStopSignals(const PodSpec& spec) {
  return AnyContainer(spec, [](const auto& one) { return one.lifecycle().has_stop_signal(); });
}

void DropStopSignals(PodSpec& spec) {
  api::EditContainers(spec, [](auto& container) {
    if (!container.lifecycle().has_stop_signal()) return;
    container.mutable_lifecycle()->clear_stop_signal();
    if (container.lifecycle().ByteSizeLong() == 0) container.clear_lifecycle();
  });
}

void ValidateHostnameOverride(const PodSpec& spec, const Field& field) {
  if (spec.set_hostname_as_fqdn())
    field.Forbidden("may not be specified when setHostnameAsFQDN is true");
  if (spec.host_network()) field.Forbidden("may not be specified when hostNetwork is true");
  field.MaxLength(spec.hostname_override(), 64);
  field.Name(spec.hostname_override(), CheckDnsSubdomain);
}

void ValidateRestartRule(const core::v1::ContainerRestartRule& rule, const Field& field) {
  (field / "action").OneOf(rule.action(), {"Restart"});
  if (!rule.has_exit_codes()) return (field / "exitCodes").Required("must be specified");
  (field / "exitCodes" / "operator").OneOf(rule.exit_codes().operator_(), {"In", "NotIn"});
  (field / "exitCodes" / "values").MaxItems(rule.exit_codes().values_size(), 255);
}

// Of either type of container.
template <typename Container>
void ValidateGatedParts(const Container& container, const PodSpec& spec, const Field& field) {
  if (container.has_restart_policy()) {
    (field / "restartPolicy").OneOf(container.restart_policy(), {"Always", "Never", "OnFailure"});
  }
  if (const auto& rules = container.restart_policy_rules(); !rules.empty()) {
    if (!container.has_restart_policy()) (field / "restartPolicy").Required();
    (field / "restartPolicyRules").MaxItems(rules.size(), 20);
    (field / "restartPolicyRules").Each(rules, ValidateRestartRule);
  }
  if (container.lifecycle().has_stop_signal() && !spec.has_os()) {
    (field / "lifecycle" / "stopSignal")
        .Forbidden("may not be set for containers with empty `spec.os.name`");
  }
}

}  // namespace

void DropDisabledFields(PodSpec& spec, const PodSpec* old) {
  using Source = core::v1::VolumeProjection;
  static constexpr GatedFeature kFeatures[] = {
      {HasHostnameOverride, DropHostnameOverride},
      {HasImageVolumes, DropImageVolumes},
      {HasRestartRules, DropRestartRules},
      {HasVariableFiles, DropVariableFiles},
      {HasStopSignals, DropStopSignals},
      {HasProjections<&Source::has_cluster_trust_bundle>,
       DropProjections<&Source::clear_cluster_trust_bundle>},
      {HasProjections<&Source::has_pod_certificate>,
       DropProjections<&Source::clear_pod_certificate>}};
  for (const GatedFeature& feature : kFeatures) {
    if (old == nullptr || !feature.is_used(*old)) feature.drop(spec);
  }
}

void ValidateGatedFields(const PodSpec& spec, const Field& field) {
  if (spec.has_hostname_override()) ValidateHostnameOverride(spec, field / "hostnameOverride");
  EachContainer(spec, field, [&](const auto& container, const Field& at) {
    ValidateGatedParts(container, spec, at);
  });
}

void ValidateImageVolume(const core::v1::ImageVolumeSource& source, const Field& field) {
  const Field policy = field / "pullPolicy";
  if (policy.Present(source.pull_policy())) {
    policy.OneOf(source.pull_policy(), {"Always", "IfNotPresent", "Never"});
  }
}

void ValidateTrustBundle(const core::v1::ClusterTrustBundleProjection& bundle, const Field& field) {
  if (bundle.has_name() && bundle.has_signer_name()) {
    field.Invalid(bundle, "only one of name and signerName may be used");
  } else if (!bundle.has_name() && !bundle.has_signer_name()) {
    field.Required("either name or signerName must be specified");
  }
  (field / "labelSelector").Selector(bundle.label_selector());
  ValidateVolumeFilePath(bundle.path(), field / "path");
}

void ValidateVariableFile(const core::v1::FileKeySelector& selector, const Field& field) {
  (field / "key").Present(selector.key());
  (field / "volumeName").Present(selector.volume_name());
  if ((field / "path").Present(selector.path()))
    ValidateNoBacksteps(selector.path(), field / "path");
}

}  // namespace keelson::resources
