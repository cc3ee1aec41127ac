// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/str_join.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/rules/choice.h"
#include "keelson/runtime/given_empty.h"
#include "keelson/server/resource.h"
#include "resources/devices/admin_access.h"
#include "resources/devices/devices.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace devices {
namespace {

using dra::ResourceClaim;
using dra::ResourceClaimTemplate;

void PrepareDeviceClaim(ResourceClaim& claim, const ResourceClaim* old) {
  DropDisabledFields(claim, old != nullptr ? *old : ResourceClaim::default_instance());
}

void ValidateDeviceClaim(const ResourceClaim& claim, const ResourceClaim* old, const Field& root) {
  if (old != nullptr && (root / "spec").Immutable(claim.spec(), old->spec())) return;
  ValidateClaimSpec(claim.spec(), root / "spec");
}

void PrepareDeviceClaimStatus(ResourceClaim& claim, const ResourceClaim* old) {
  DropDeallocatedStatuses(*claim.mutable_status(), old->status());
  DropDisabledFields(claim, *old);
}

void ValidateDeviceClaimStatus(const ResourceClaim& claim, const ResourceClaim* old,
                               const Field& root) {
  ValidateClaimStatus(claim, *old, root / "status");
}

Value ClaimState(const ResourceClaim& claim) {
  std::vector<std::string> states;
  if (claim.metadata().has_deletion_timestamp()) states.emplace_back("deleted");
  if (claim.status().has_allocation()) {
    states.emplace_back("allocated");
    if (!claim.status().reserved_for().empty()) states.emplace_back("reserved");
  }
  return states.empty() ? "pending" : absl::StrJoin(states, ",");
}

ResourceDefinition DefineDeviceClaims() {
  ResourceDefinition definition = Resource<ResourceClaim>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta2",
      .return_deleted = true,
      .write = {.prepare = PrepareDeviceClaim, .validate = ValidateDeviceClaim},
      .status = {.prepare = PrepareDeviceClaimStatus, .validate = ValidateDeviceClaimStatus},
      .table = {NameColumn(), {{"State"}, ClaimState}, AgeColumn()},
  };
  definition.status->metadata = StatusRules::Metadata::kIgnored;
  return definition;
}

// A claim takes only labels and annotations from its template.
void ValidateTemplateMetadata(const ObjectMeta& metadata, const Field& field) {
  (field / "labels").Labels(metadata.labels());
  ValidateAnnotations(metadata.annotations(), (field / "annotations").path(), field.errors());
  const auto is_given = [&](const auto& list, int number) {
    return !list.empty() || runtime::WasGivenEmpty(metadata, number);
  };
  rules::ForbidSet(
      field, "cannot be set",
      {{"name", !metadata.name().empty()},
       {"generateName", !metadata.generate_name().empty()},
       {"namespace", !metadata.namespace_().empty()},
       {"selfLink", !metadata.self_link().empty()},
       {"uID", !metadata.uid().empty()},  // So Kubernetes spells it here.
       {"resourceVersion", !metadata.resource_version().empty()},
       {"generation", metadata.generation() != 0},
       {"creationTimestamp", !IsUnset(metadata.creation_timestamp())},
       {"deletionTimestamp", metadata.has_deletion_timestamp()},
       {"deletionGracePeriodSeconds", metadata.has_deletion_grace_period_seconds()},
       {"ownerReferences",
        is_given(metadata.owner_references(), ObjectMeta::kOwnerReferencesFieldNumber)},
       {"finalizers", is_given(metadata.finalizers(), ObjectMeta::kFinalizersFieldNumber)},
       {"managedFields",
        is_given(metadata.managed_fields(), ObjectMeta::kManagedFieldsFieldNumber)}});
}

void PrepareClaimTemplate(ResourceClaimTemplate& object, const ResourceClaimTemplate* old) {
  DropDisabledFields(*object.mutable_spec(),
                     (old != nullptr ? *old : ResourceClaimTemplate::default_instance()).spec());
}

void ValidateClaimTemplate(const ResourceClaimTemplate& object, const ResourceClaimTemplate* old,
                           const Field& root) {
  const Field spec = root / "spec";
  if (old != nullptr && spec.Immutable(object.spec(), old->spec())) {
    // An empty list is no change, and is refused all the same. What was stored unchecked is not.
    FieldErrors stored;
    ValidateTemplateMetadata(old->spec().metadata(), Field(stored));
    if (stored.empty()) ValidateTemplateMetadata(object.spec().metadata(), spec / "metadata");
    return;
  }
  ValidateTemplateMetadata(object.spec().metadata(), spec / "metadata");
  ValidateClaimSpec(object.spec().spec(), spec / "spec");
}

ResourceDefinition DefineClaimTemplates() {
  return Resource<ResourceClaimTemplate>{
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta2",
      .return_deleted = true,
      .write = {.prepare = PrepareClaimTemplate, .validate = ValidateClaimTemplate},
      .table = {NameColumn(), AgeColumn()},
  };
}

}  // namespace
}  // namespace devices

ResourceDefinition DefineResourceClaims() { return devices::DefineDeviceClaims(); }
ResourceDefinition DefineResourceClaimTemplates() { return devices::DefineClaimTemplates(); }

absl::Status AddResourceClaims(Catalog& catalog) {
  const auto add = [&catalog](ResourceDefinition definition) {
    GuardAdminAccess(catalog.Find<core::v1::Namespace>(), definition);
    return catalog.Add(std::move(definition));
  };
  KEELSON_RETURN_IF_ERROR(add(DefineResourceClaims()));
  // As in Kubernetes, the writer of a status owns the metadata that it sent in vain.
  catalog.assembly().routes.back().ignored_fields = {"spec"};
  return add(DefineResourceClaimTemplates());
}

}  // namespace keelson::resources
