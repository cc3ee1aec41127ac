// SPDX-License-Identifier: Apache-2.0
#include "api/core/persistent_volume.h"

#include <filesystem>

#include "api/core/claim_spec.h"
#include "api/core/pod_spec.h"

namespace keelson::rules {
namespace {

using core::v1::PersistentVolume;
using core::v1::PersistentVolumeSpec;

void ValidateVolumeCapacity(const QuantityMap& capacity, const Field& field) {
  if (capacity.empty()) field.Required();
  if (capacity.size() != 1 || !capacity.contains("storage")) {
    field.NotSupported(Value(), {"storage"});
  }
  for (const auto& [name, amount] : capacity) field.Key(name).Positive(amount);
}

void ValidateReclaimPolicy(const PersistentVolumeSpec& spec, const Field& field) {
  const std::string& policy = spec.persistent_volume_reclaim_policy();
  field.OneOf(policy, {"Delete", "Recycle", "Retain"});
  const std::string& host_path = spec.persistent_volume_source().host_path().path();
  if (policy == "Recycle" && std::filesystem::path(host_path).lexically_normal() == "/") {
    field.Forbidden("a hostPath of / cannot be recycled");
  }
}

void ValidateVolumeAffinity(const PersistentVolumeSpec& spec, const Field& field) {
  if (spec.node_affinity().has_required()) {
    ValidateNodeSelector(spec.node_affinity().required(), field / "required");
  } else if (spec.has_node_affinity()) {
    (field / "required").Required("must say which nodes can reach the volume");
  } else if (spec.persistent_volume_source().has_local()) {
    field.Required("a local volume must say which node it is on");
  }
}

void ValidateAttributesClassName(const PersistentVolumeSpec& spec, const Field& field) {
  if (!spec.has_volume_attributes_class_name()) return;
  const Field name = field / "volumeAttributesClassName";
  if (name.Present(spec.volume_attributes_class_name(), "may be left out, but not empty")) {
    name.Name(spec.volume_attributes_class_name(), CheckDnsSubdomain);
  }
  if (!spec.persistent_volume_source().has_csi()) {
    (field / "csi").Required("only a CSI volume can have a volumeAttributesClassName");
  }
}

void ValidateMountOptionsAnnotation(const PersistentVolume& volume, const Field& field) {
  constexpr char kMountOptions[] = "volume.beta.kubernetes.io/mount-options";
  if (!volume.metadata().annotations().contains(kMountOptions)) return;
  const core::v1::PersistentVolumeSource& source = volume.spec().persistent_volume_source();
  if (source.has_host_path() || source.has_local() || source.has_csi() || source.has_fc() ||
      source.has_flex_volume() || source.has_flocker() || source.has_portworx_volume() ||
      source.has_scale_io() || source.has_storageos()) {
    (field / kMountOptions).Forbidden("does not apply to this type of volume");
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
    (root / "spec" / "persistentvolumesource").Forbidden("the source is immutable after creation");
  }
  (root / "volumeMode").Immutable(spec.volume_mode(), old.volume_mode());
  if (old.has_node_affinity()) {
    (root / "nodeAffinity").Immutable(spec.node_affinity(), old.node_affinity());
  }
  if (old.has_volume_attributes_class_name() && !spec.has_volume_attributes_class_name()) {
    (root / "spec" / "volumeAttributesClassName").Forbidden("cannot be removed once it is set");
  }
}

}  // namespace

void DefaultPersistentVolume(PersistentVolume& volume) {
  // Not declared on the fields, because an inline spec gets neither.
  PersistentVolumeSpec& spec = *volume.mutable_spec();
  if (spec.persistent_volume_reclaim_policy().empty()) {
    spec.set_persistent_volume_reclaim_policy("Retain");
  }
  if (!spec.has_volume_mode()) spec.set_volume_mode("Filesystem");
  DefaultResourceList(*spec.mutable_capacity());
  if (volume.status().phase().empty()) volume.mutable_status()->set_phase("Pending");
}

void ValidatePersistentVolume(const PersistentVolume& volume, const PersistentVolume* old,
                              const Field& root) {
  const PersistentVolumeSpec& spec = volume.spec();
  const Field field = root / "spec";
  ValidateAccessModes(spec.access_modes(), field / "accessModes");
  ValidateVolumeCapacity(spec.capacity(), field / "capacity");
  ValidateReclaimPolicy(spec, field / "persistentVolumeReclaimPolicy");
  ValidateVolumeAffinity(spec, field / "nodeAffinity");
  ValidatePersistentSource(spec.persistent_volume_source(), volume.metadata().name(), field);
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
    if (present) (field / name).Forbidden("an inline volume cannot have this setting");
  };
  forbid("claimRef", spec.has_claim_ref());
  forbid("capacity", !spec.capacity().empty());
  forbid("nodeAffinity", spec.has_node_affinity());
  forbid("storageClassName", !spec.storage_class_name().empty());
  forbid("volumeMode", spec.has_volume_mode() && spec.volume_mode() != "Filesystem");
  forbid("persistentVolumeReclaimPolicy",
         !IsAnyOf(spec.persistent_volume_reclaim_policy(), {"", "Retain"}));
  if (!spec.persistent_volume_source().has_csi()) {
    (field / "csi").Required("an inline volume must be a CSI volume");
  }
  ValidateAccessModes(spec.access_modes(), field / "accessModes");
  ValidatePersistentSource(spec.persistent_volume_source(), "", field);
  ValidateAttributesClassName(spec, field);
}

}  // namespace keelson::rules
