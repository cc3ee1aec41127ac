// SPDX-License-Identifier: Apache-2.0
//
// The fields of a pod whose features Kubernetes has off by default. A write loses them, unless the
// stored object uses that feature: a server that has it on may share the storage.
#include <algorithm>
#include <optional>

#include "keelson/api/core/pod.h"
#include "keelson/rules/name_set.h"
#include "resources/core/pod/topics.h"
#include "resources/core/pod/volume_sources.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::PodSpec;

// Each of these returns whether there was anything to drop.

bool DropHostnameOverride(PodSpec& spec) {
  const bool used = spec.has_hostname_override();
  spec.clear_hostname_override();
  return used;
}

template <typename T, typename Test>
void EraseItems(List<T>& items, const Test& test) {
  items.erase(std::remove_if(items.begin(), items.end(), test), items.end());
}

bool DropImageVolumes(PodSpec& spec) {
  const auto is_image = [](const core::v1::Volume& volume) {
    return volume.volume_source().has_image();
  };
  if (std::ranges::none_of(spec.volumes(), is_image)) return false;
  rules::NameSet images;
  for (const core::v1::Volume& volume : spec.volumes()) {
    if (is_image(volume)) images.Insert(volume.name());
  }
  api::EditContainers(spec, [&](auto& container) {
    EraseItems(*container.mutable_volume_mounts(),
               [&](const auto& mount) { return images.Contains(mount.name()); });
  });
  EraseItems(*spec.mutable_volumes(), is_image);
  return true;
}

template <auto kHas, auto kClear>
bool DropProjections(PodSpec& spec) {
  bool used = false;
  for (core::v1::Volume& volume : *spec.mutable_volumes()) {
    if (!volume.volume_source().has_projected()) continue;
    for (auto& source : *volume.mutable_volume_source()->mutable_projected()->mutable_sources()) {
      used = used || (source.*kHas)();
      (source.*kClear)();
    }
  }
  return used;
}

// Without this feature, only a sidecar has a restart policy of its own.
bool DropRestartRules(PodSpec& spec) {
  bool used = false;
  const auto drop_policy = [&used](auto& container) {
    used = used || container.has_restart_policy();
    container.clear_restart_policy();
  };
  for (auto& container : *spec.mutable_containers()) drop_policy(container);
  for (auto& container : *spec.mutable_init_containers()) {
    if (!api::IsSidecar(container)) drop_policy(container);
  }
  for (auto& container : *spec.mutable_ephemeral_containers()) {
    drop_policy(*container.mutable_ephemeral_container_common());
  }
  api::EditContainers(spec, [&used](auto& container) {
    used = used || !container.restart_policy_rules().empty();
    container.clear_restart_policy_rules();
  });
  return used;
}

bool DropVariableFiles(PodSpec& spec) {
  bool used = false;
  api::EditContainers(spec, [&used](auto& container) {
    for (core::v1::EnvVar& variable : *container.mutable_env()) {
      if (!variable.value_from().has_file_key_ref()) continue;
      variable.mutable_value_from()->clear_file_key_ref();
      used = true;
    }
  });
  return used;
}

bool DropStopSignals(PodSpec& spec) {
  bool used = false;
  api::EditContainers(spec, [&used](auto& container) {
    if (!container.lifecycle().has_stop_signal()) return;
    container.mutable_lifecycle()->clear_stop_signal();
    if (container.lifecycle().ByteSizeLong() == 0) container.clear_lifecycle();
    used = true;
  });
  return used;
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
  std::optional<PodSpec> stored;
  if (old != nullptr) stored = *old;
  for (const auto drop :
       {DropHostnameOverride, DropImageVolumes, DropRestartRules, DropVariableFiles,
        DropStopSignals,
        DropProjections<&Source::has_cluster_trust_bundle, &Source::clear_cluster_trust_bundle>,
        DropProjections<&Source::has_pod_certificate, &Source::clear_pod_certificate>}) {
    if (!stored || !drop(*stored)) drop(spec);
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
