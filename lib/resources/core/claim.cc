// SPDX-License-Identifier: Apache-2.0
#include "api/core/claim.h"

#include "api/core/pod_spec.h"
#include "base/strings.h"
#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/core/volume_common.h"

namespace keelson::resources {
namespace {

using Claim = core::v1::PersistentVolumeClaim;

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
void ValidateMirroredClaim(const Claim& claim, const Claim* old, const rules::Field& root) {
  if (old == nullptr || old->spec().has_data_source() == old->spec().has_data_source_ref()) {
    return rules::ValidateClaim(claim, old, root);
  }
  Claim mirrored = *old;
  MirrorDataSource(*mirrored.mutable_spec());
  rules::ValidateClaim(claim, &mirrored, root);
}

void WarnOfFractionalStorage(const rules::QuantityMap& resources, std::string_view path,
                             const rest::Call& call) {
  if (rules::StorageIn(resources).is_integer()) return;
  call.Warn(Cat(path, "[storage]: ", rules::FractionalBytesWarning(resources.at("storage"))));
}

void WarnOfClaim(const Claim& claim, const Claim*, const rest::Call& call) {
  WarnOfClassAnnotation(claim.metadata(), call);
  WarnOfFractionalStorage(claim.spec().resources().requests(), "spec.resources.requests", call);
  WarnOfFractionalStorage(claim.spec().resources().limits(), "spec.resources.limits", call);
}

Value ClaimCapacityCell(const Claim& claim) {
  if (claim.spec().volume_name().empty()) return "";
  return rules::StorageIn(claim.status().capacity()).ToString();
}

Value ClaimModesCell(const Claim& claim) {
  return claim.spec().volume_name().empty() ? "" : FormatAccessModes(claim.status().access_modes());
}

}  // namespace

absl::Status AddClaims(Catalog& catalog) {
  return catalog.Add(Resource<Claim>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .write = {.prepare = PrepareClaim, .validate = ValidateMirroredClaim, .warn = WarnOfClaim},
      .status = {.validate = rules::ValidateClaimStatus},
      .table = {NameColumn(),
                {{"Status"}, VolumePhaseCell<Claim>},
                {{"Volume"}, [](const Claim& c) { return c.spec().volume_name(); }},
                {{"Capacity"}, ClaimCapacityCell},
                {{"Access Modes"}, ClaimModesCell},
                {{"StorageClass"}, [](const Claim& c) { return rules::ClassOf(c).value_or(""); }},
                {{"VolumeAttributesClass"},
                 [](const Claim& c) { return FormatAttributesClass(c.spec()); }},
                AgeColumn(),
                {Wide("VolumeMode"), [](const Claim& c) { return c.spec().volume_mode(); }}},
  });
}

}  // namespace keelson::resources
