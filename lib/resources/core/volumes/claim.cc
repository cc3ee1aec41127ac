// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/claim.h"

#include <optional>
#include <string_view>

#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/rules/names.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/core/pod/spec.h"
#include "resources/core/volumes/claim_spec.h"
#include "resources/core/volumes/common.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::PersistentVolumeClaim;
using core::v1::PersistentVolumeClaimSpec;
using Claim = core::v1::PersistentVolumeClaim;

// `storageClassName` may be set once, and must then agree with the annotation if there was one.
bool GainsClassName(const PersistentVolumeClaim& claim, const PersistentVolumeClaim& old) {
  const std::string& name = claim.spec().storage_class_name();
  return !old.spec().has_storage_class_name() && claim.spec().has_storage_class_name() &&
         api::AnnotatedClass(old).value_or(name) == name;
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
  const bool moved_to_field = !api::AnnotatedClass(claim) && GainsClassName(claim, old);
  if (!moved_to_field) {
    (root / "metadata" / "annotations" / api::kClassAnnotation)
        .Immutable(api::AnnotatedClass(claim).value_or(""), api::AnnotatedClass(old).value_or(""));
  }
  if (!Equal(spec, WithAllowedChanges(claim, old))) {
    field.Forbidden(
        "spec is immutable after creation except resources.requests and volumeAttributesClassName "
        "for bound claims");
  }
  // A request may shrink to give up an expansion that has not happened.
  const Quantity size = api::StorageIn(spec.resources().requests());
  if (size < api::StorageIn(old.spec().resources().requests()) &&
      size <= api::StorageIn(old.status().capacity())) {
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
  return !rules::IsNativeResource(name) || field.OneOf(name, {"storage"});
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

template <typename From, typename To>
void CopyDataSource(const From& from, To& to) {
  if (from.has_api_group()) to.set_api_group(from.api_group());
  to.set_kind(from.kind());
  to.set_name(from.name());
}

bool IsClaimOrSnapshot(const core::v1::TypedLocalObjectReference& source) {
  return (source.kind() == "PersistentVolumeClaim" && source.api_group().empty()) ||
         (source.kind() == "VolumeSnapshot" && source.api_group() == "snapshot.storage.k8s.io");
}

// The two fields mirror each other.
void MirrorDataSource(core::v1::PersistentVolumeClaimSpec& spec) {
  if (spec.has_data_source() && !spec.has_data_source_ref()) {
    CopyDataSource(spec.data_source(), *spec.mutable_data_source_ref());
  } else if (spec.has_data_source_ref() && !spec.has_data_source() &&
             spec.data_source_ref().namespace_().empty()) {
    CopyDataSource(spec.data_source_ref(), *spec.mutable_data_source());
  }
}

void PrepareClaim(Claim& claim, const Claim* old) {
  core::v1::PersistentVolumeClaimSpec& spec = *claim.mutable_spec();
  // A source in another namespace is behind a gate that is off.
  const bool had_reference = old != nullptr && old->spec().has_data_source_ref();
  if (!had_reference && !spec.data_source_ref().namespace_().empty()) spec.clear_data_source_ref();
  // The older field ignores a source that it does not know, unless one is stored.
  const bool had_source = had_reference || (old != nullptr && old->spec().has_data_source());
  if (!had_source && !spec.has_data_source_ref() && !IsClaimOrSnapshot(spec.data_source())) {
    spec.clear_data_source();
  }
  MirrorDataSource(spec);
}

// A claim that is older than `dataSourceRef` gains it with any update, and that is no change.
void ValidateMirroredClaim(const Claim& claim, const Claim* old, const Field& root) {
  if (old == nullptr || old->spec().has_data_source() == old->spec().has_data_source_ref()) {
    return ValidateClaim(claim, old, root);
  }
  Claim mirrored = *old;
  MirrorDataSource(*mirrored.mutable_spec());
  ValidateClaim(claim, &mirrored, root);
}

void WarnOfFractionalStorage(const QuantityMap& resources, std::string_view path,
                             const rest::Call& call) {
  if (api::StorageIn(resources).is_integer()) return;
  call.Warn(Cat(path, "[storage]: ", FractionalBytesWarning(resources.at("storage"))));
}

void WarnOfClaim(const Claim& claim, const Claim*, const rest::Call& call) {
  WarnOfClassAnnotation(claim.metadata(), call);
  WarnOfFractionalStorage(claim.spec().resources().requests(), "spec.resources.requests", call);
  WarnOfFractionalStorage(claim.spec().resources().limits(), "spec.resources.limits", call);
}

Value ClaimCapacityCell(const Claim& claim) {
  if (claim.spec().volume_name().empty()) return "";
  return api::StorageIn(claim.status().capacity()).ToString();
}

Value ClaimModesCell(const Claim& claim) {
  return claim.spec().volume_name().empty() ? "" : FormatAccessModes(claim.status().access_modes());
}

}  // namespace

ResourceDefinition DefineClaims() {
  return Resource<Claim>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = PrepareClaim, .validate = ValidateMirroredClaim, .warn = WarnOfClaim},
      .status = {.validate = ValidateClaimStatus},
      .table = {NameColumn(),
                {{"Status"}, VolumePhaseCell<Claim>},
                {{"Volume"}, [](const Claim& c) { return c.spec().volume_name(); }},
                {{"Capacity"}, ClaimCapacityCell},
                {{"Access Modes"}, ClaimModesCell},
                {{"StorageClass"}, [](const Claim& c) { return api::ClassOf(c).value_or(""); }},
                {{"VolumeAttributesClass"},
                 [](const Claim& c) { return FormatAttributesClass(c.spec()); }},
                AgeColumn(),
                {Wide("VolumeMode"), [](const Claim& c) { return c.spec().volume_mode(); }}},
  };
}

}  // namespace keelson::resources
