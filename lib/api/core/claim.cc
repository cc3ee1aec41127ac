// SPDX-License-Identifier: Apache-2.0
#include "api/core/claim.h"

#include "api/core/claim_spec.h"
#include "api/core/pod_spec.h"
#include "base/strings.h"
#include "keelson/rules/names.h"

namespace keelson::rules {
namespace {

using core::v1::PersistentVolumeClaim;
using core::v1::PersistentVolumeClaimSpec;

std::optional<std::string_view> AnnotatedClass(const PersistentVolumeClaim& claim) {
  const StringMap& annotations = claim.metadata().annotations();
  const auto found = annotations.find(kClassAnnotation);
  if (found == annotations.end()) return std::nullopt;
  return found->second;
}

// `storageClassName` may be set once, and must then agree with the annotation if there was one.
bool GainsClassName(const PersistentVolumeClaim& claim, const PersistentVolumeClaim& old) {
  const std::string& name = claim.spec().storage_class_name();
  return !old.spec().has_storage_class_name() && claim.spec().has_storage_class_name() &&
         AnnotatedClass(old).value_or(name) == name;
}

// The old spec with those of the new one's changes that an update may make.
PersistentVolumeClaimSpec WithAllowedChanges(const PersistentVolumeClaim& claim,
                                             const PersistentVolumeClaim& old) {
  const PersistentVolumeClaimSpec& spec = claim.spec();
  PersistentVolumeClaimSpec allowed = old.spec();
  if (allowed.volume_name().empty()) allowed.set_volume_name(spec.volume_name());
  if (GainsClassName(claim, old)) allowed.set_storage_class_name(spec.storage_class_name());
  if (claim.status().phase() != "Bound") return allowed;

  const QuantityMap& requests = spec.resources().requests();
  if (const auto size = requests.find("storage"); size != requests.end()) {
    (*allowed.mutable_resources()->mutable_requests())["storage"] = size->second;
  }
  allowed.clear_volume_attributes_class_name();
  if (spec.has_volume_attributes_class_name()) {
    allowed.set_volume_attributes_class_name(spec.volume_attributes_class_name());
  }
  return allowed;
}

void ValidateClaimUpdate(const PersistentVolumeClaim& claim, const PersistentVolumeClaim& old,
                         const Field& root) {
  const PersistentVolumeClaimSpec& spec = claim.spec();
  const Field field = root / "spec";
  const bool moved_to_field = !AnnotatedClass(claim) && GainsClassName(claim, old);
  if (!moved_to_field) {
    (root / "metadata" / "annotations" / kClassAnnotation)
        .Immutable(AnnotatedClass(claim).value_or(""), AnnotatedClass(old).value_or(""));
  }
  if (!Equal(spec, WithAllowedChanges(claim, old))) {
    field.Forbidden(
        "spec is immutable after creation except resources.requests and volumeAttributesClassName "
        "for bound claims");
  }
  // A request may shrink to give up an expansion that has not happened.
  const Quantity size = StorageIn(spec.resources().requests());
  if (size < StorageIn(old.spec().resources().requests()) &&
      size <= StorageIn(old.status().capacity())) {
    (field / "resources" / "requests" / "storage")
        .Forbidden("field can not be less than status.capacity");
  }
  (root / "volumeMode").Immutable(spec.volume_mode(), old.spec().volume_mode());
  if (old.status().has_current_volume_attributes_class_name() &&
      spec.volume_attributes_class_name().empty() &&
      !old.spec().volume_attributes_class_name().empty()) {
    (field / "volumeAttributesClassName")
        .Forbidden(Cat("update to ",
                       spec.has_volume_attributes_class_name() ? "empty string" : "nil",
                       " is forbidden when status.currentVolumeAttributesClassName is not nil"));
  }
}

bool ValidateClaimResource(const std::string& name, const Field& field) {
  if (!field.Name(name, CheckQualifiedName)) return false;
  return !IsNativeResource(name) || field.OneOf(name, {"storage"});
}

}  // namespace

std::optional<std::string_view> ClassOf(const PersistentVolumeClaim& claim) {
  if (const auto annotated = AnnotatedClass(claim)) return annotated;
  if (!claim.spec().has_storage_class_name()) return std::nullopt;
  return claim.spec().storage_class_name();
}

bool IsDefaultStorageClass(const ObjectMeta& metadata) {
  const auto is_true = [&](const char* key) {
    const auto found = metadata.annotations().find(key);
    return found != metadata.annotations().end() && found->second == "true";
  };
  return is_true("storageclass.kubernetes.io/is-default-class") ||
         is_true("storageclass.beta.kubernetes.io/is-default-class");
}

Quantity StorageIn(const QuantityMap& resources) {
  const auto found = resources.find("storage");
  return found == resources.end() ? Quantity() : AmountOf(found->second);
}

void DefaultClaim(PersistentVolumeClaim& claim) {
  DefaultClaimSpec(*claim.mutable_spec());
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  if (status.phase().empty()) status.set_phase("Pending");
  DefaultResourceList(*status.mutable_capacity());
  DefaultResourceList(*status.mutable_allocated_resources());
}

void ValidateClaim(const PersistentVolumeClaim& claim, const PersistentVolumeClaim* old,
                   const Field& root) {
  ValidateClaimSpec(claim.spec(), root / "spec", old != nullptr ? &old->spec() : nullptr);
  if (old != nullptr) ValidateClaimUpdate(claim, *old, root);
}

void ValidateClaimStatus(const PersistentVolumeClaim& claim, const PersistentVolumeClaim*,
                         const Field& root) {
  const core::v1::PersistentVolumeClaimStatus& status = claim.status();
  // The capital is Kubernetes' own.
  if (claim.spec().access_modes().empty()) (root / "Spec" / "accessModes").Required();
  const Field field = root / "status";
  for (const auto& [name, amount] : status.capacity()) {
    (field / "capacity").Key(name).NonNegative(amount);
  }
  const Field allocated = field / "allocatedResources";
  for (const auto& [name, amount] : status.allocated_resources()) {
    if (ValidateClaimResource(name, allocated)) allocated.Key(name).NonNegative(amount);
  }
  const Field states = field / "allocatedResourceStatuses";
  for (const auto& [name, state] : status.allocated_resource_statuses()) {
    ValidateClaimResource(name, states);
    states.OneOf(state, {"ControllerResizeInProgress", "ControllerResizeInfeasible",
                         "NodeResizeInProgress", "NodeResizeInfeasible", "NodeResizePending"});
  }
}

}  // namespace keelson::rules
