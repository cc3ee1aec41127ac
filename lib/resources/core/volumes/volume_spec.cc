// SPDX-License-Identifier: Apache-2.0
#include "resources/core/volumes/volume_spec.h"

#include <algorithm>
#include <filesystem>

#include "resources/core/pod/spec.h"
#include "resources/core/volumes/claim_spec.h"
#include "resources/node_labels.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::PersistentVolume;
using core::v1::PersistentVolumeSpec;

void ValidateVolumeCapacity(const QuantityMap& capacity, const Field& field) {
  if (capacity.empty()) field.Required();
  if (capacity.size() != 1 || !capacity.contains("storage")) {
    field.NotSupported(ShownValue(capacity), {"storage"});
  }
  for (const auto& [name, amount] : capacity) field.Key(name).Positive(amount);
}

void ValidateReclaimPolicy(const PersistentVolumeSpec& spec, const Field& field) {
  const std::string& policy = spec.persistent_volume_reclaim_policy();
  field.OneOf(policy, {"Delete", "Recycle", "Retain"});
  const std::string& host_path = spec.persistent_volume_source().host_path().path();
  if (policy == "Recycle" && std::filesystem::path(host_path).lexically_normal() == "/") {
    field.Forbidden("may not be 'recycle' for a hostPath mount of '/'");
  }
}

void ValidateVolumeAffinity(const core::v1::VolumeNodeAffinity& affinity,
                            const PersistentVolume* old, const Field& field) {
  if (!affinity.has_required()) return field.Required("must specify required node constraints");
  const bool any_values = old != nullptr && HasBadNodeValue(old->spec().node_affinity().required());
  ValidateNodeSelector(affinity.required(), field, any_values);
}

// `old` with each beta label that `now` has replaced by its successor.
core::v1::VolumeNodeAffinity WithStableLabels(core::v1::VolumeNodeAffinity old,
                                              const core::v1::NodeSelector& now) {
  const int terms =
      std::min(old.required().node_selector_terms_size(), now.node_selector_terms_size());
  for (int i = 0; i < terms; ++i) {
    auto& before =
        *old.mutable_required()->mutable_node_selector_terms(i)->mutable_match_expressions();
    const auto& after = now.node_selector_terms(i).match_expressions();
    for (int j = 0; j < std::min(before.size(), after.size()); ++j) {
      const std::string_view stable = StableNodeLabel(before[j].key());
      if (!stable.empty() && after[j].key() == stable) before[j].set_key(after[j].key());
    }
  }
  return old;
}

void ValidateAttributesClassName(const PersistentVolumeSpec& spec, const Field& field) {
  if (!spec.has_volume_attributes_class_name()) return;
  const Field name = field / "volumeAttributesClassName";
  if (name.Present(spec.volume_attributes_class_name(), "an empty string is disallowed")) {
    name.Name(spec.volume_attributes_class_name(), CheckDnsSubdomain);
  }
  if (!spec.persistent_volume_source().has_csi()) {
    (field / "csi").Required("has to be specified when using volumeAttributesClassName");
  }
}

void ValidateMountOptionsAnnotation(const PersistentVolume& volume, const Field& field) {
  constexpr char kMountOptions[] = "volume.beta.kubernetes.io/mount-options";
  if (!volume.metadata().annotations().contains(kMountOptions)) return;
  const core::v1::PersistentVolumeSource& source = volume.spec().persistent_volume_source();
  if (source.has_host_path() || source.has_local() || source.has_csi() || source.has_fc() ||
      source.has_flex_volume() || source.has_flocker() || source.has_portworx_volume() ||
      source.has_scale_io() || source.has_storageos()) {
    (field / kMountOptions).Forbidden("may not specify mount options for this volume type");
  }
}

void ValidateVolumeUpdate(const PersistentVolumeSpec& spec, const PersistentVolumeSpec& old,
                          const Field& root) {
  core::v1::PersistentVolumeSource source = spec.persistent_volume_source();
  // This secret may be added later, to make a volume expandable.
  if (source.has_csi() &&
      !old.persistent_volume_source().csi().has_controller_expand_secret_ref()) {
    source.mutable_csi()->clear_controller_expand_secret_ref();
  }
  if (!Equal(source, old.persistent_volume_source())) {
    (root / "spec" / "persistentvolumesource")
        .Forbidden("spec.persistentvolumesource is immutable after creation");
  }
  (root / "volumeMode").Immutable(spec.volume_mode(), old.volume_mode());
  const core::v1::VolumeNodeAffinity& affinity = spec.node_affinity();
  if (old.has_node_affinity() &&
      !Equal(affinity, WithStableLabels(old.node_affinity(), affinity.required()))) {
    (root / "nodeAffinity")
        .Invalid(affinity, "field is immutable, except for updating from beta label to GA");
  }
  if (old.has_volume_attributes_class_name() && !spec.has_volume_attributes_class_name()) {
    (root / "spec" / "volumeAttributesClassName")
        .Forbidden("update from non-nil value to nil is forbidden");
  }
}

}  // namespace

void ValidatePersistentVolume(const PersistentVolume& volume, const PersistentVolume* old,
                              const Field& root) {
  const PersistentVolumeSpec& spec = volume.spec();
  const Field field = root / "spec";
  ValidateAccessModes(spec.access_modes(), field / "accessModes");
  ValidateVolumeCapacity(spec.capacity(), field / "capacity");
  ValidateReclaimPolicy(spec, field / "persistentVolumeReclaimPolicy");
  if (spec.has_node_affinity()) {
    ValidateVolumeAffinity(spec.node_affinity(), old, field / "nodeAffinity" / "required");
  }
  ValidatePersistentSource(spec.persistent_volume_source(), volume.metadata().name(),
                           spec.has_node_affinity(), field);
  if (!spec.storage_class_name().empty()) {
    (field / "storageClassName").Name(spec.storage_class_name(), CheckDnsSubdomain);
  }
  (field / "volumeMode").OneOf(spec.volume_mode(), {"Block", "Filesystem"});
  ValidateAttributesClassName(spec, field);
  ValidateMountOptionsAnnotation(volume, root / "metadata" / "annotations");
  if (old != nullptr) ValidateVolumeUpdate(spec, old->spec(), root);
}

void ValidateInlineVolumeSpec(const PersistentVolumeSpec& spec, const Field& field) {
  const auto forbid = [&](const char* name, bool present) {
    if (present) (field / name).Forbidden("may not be specified in the context of inline volumes");
  };
  forbid("claimRef", spec.has_claim_ref());
  forbid("capacity", !spec.capacity().empty());
  forbid("nodeAffinity", spec.has_node_affinity());
  forbid("storageClassName", !spec.storage_class_name().empty());
  if (spec.has_volume_mode() && spec.volume_mode() != "Filesystem") {
    (field / "volumeMode")
        .Forbidden(
            "may not specify volumeMode other than Filesystem in the context of inline volumes");
  }
  if (!IsAnyOf(spec.persistent_volume_reclaim_policy(), {"", "Retain"})) {
    (field / "persistentVolumeReclaimPolicy")
        .Forbidden("may only be Retain in the context of inline volumes");
  }
  if (!spec.persistent_volume_source().has_csi()) {
    (field / "csi").Required("has to be specified in the context of inline volumes");
  }
  ValidateAccessModes(spec.access_modes(), field / "accessModes");
  ValidatePersistentSource(spec.persistent_volume_source(), "", /*has_affinity=*/false, field);
  ValidateAttributesClassName(spec, field);
}

}  // namespace keelson::resources
