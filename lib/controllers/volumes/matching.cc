// SPDX-License-Identifier: Apache-2.0
#include "controllers/volumes/matching.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

bool HasAccessModes(const Pv& volume, const Pvc& claim) {
  const auto& offered = volume.spec().access_modes();
  for (const std::string& mode : claim.spec().access_modes()) {
    if (std::find(offered.begin(), offered.end(), mode) == offered.end()) return false;
  }
  return true;
}

std::string VolumeMismatchInClass(const Pv& volume, const Pvc& claim, bool is_of_class) {
  const core::v1::PersistentVolumeSpec& has = volume.spec();
  const core::v1::PersistentVolumeClaimSpec& wants = claim.spec();
  if (volume.metadata().has_deletion_timestamp()) {
    return Cat("the volume is marked for deletion ", Quote(volume.metadata().name()));
  }
  if (api::StorageIn(has.capacity()) < api::StorageIn(wants.resources().requests())) {
    return "requested PV is too small";
  }
  if (!is_of_class) return "storageClassName does not match";
  if (has.volume_attributes_class_name() != wants.volume_attributes_class_name()) {
    return "volumeAttributesClassName does not match";
  }
  if (has.volume_mode() != wants.volume_mode()) return "incompatible volumeMode";
  return HasAccessModes(volume, claim) ? "" : "incompatible accessMode";
}

}  // namespace

std::string ClassNameOf(const Pvc& claim) { return std::string(api::ClassOf(claim).value_or("")); }

std::string ClassNameOf(const Pv& volume) {
  const std::string* annotated = EntryOf(volume.metadata().annotations(), api::kClassAnnotation);
  return annotated != nullptr ? *annotated : volume.spec().storage_class_name();
}

bool WaitsForConsumer(const StorageClass* storage_class) {
  return storage_class != nullptr && storage_class->volume_binding_mode() == "WaitForFirstConsumer";
}

bool HasProvisioner(const StorageClass* storage_class) {
  return storage_class != nullptr && storage_class->provisioner() != "kubernetes.io/no-provisioner";
}

const StorageClass* DefaultAmong(const SharedList<StorageClass>& classes) {
  const StorageClass* newest = nullptr;
  for (const auto& one : classes) {
    if (!api::IsDefaultStorageClass(one->metadata())) continue;
    if (newest == nullptr || ToTime(one->metadata().creation_timestamp()) >
                                 ToTime(newest->metadata().creation_timestamp())) {
      newest = one.get();
    }
  }
  return newest;
}

core::v1::NodeSelector AllowedNodes(const StorageClass& storage_class) {
  core::v1::NodeSelector selector;
  for (const core::v1::TopologySelectorTerm& allowed : storage_class.allowed_topologies()) {
    core::v1::NodeSelectorTerm& term = *selector.add_node_selector_terms();
    for (const auto& label : allowed.match_label_expressions()) {
      core::v1::NodeSelectorRequirement& rule = *term.add_match_expressions();
      rule.set_key(label.key());
      rule.set_operator_("In");
      *rule.mutable_values() = label.values();
    }
  }
  return selector;
}

ObjectKey ClaimKeyOf(const Pv& volume) {
  return {volume.spec().claim_ref().namespace_(), volume.spec().claim_ref().name()};
}

bool IsReservedFor(const Pv& volume, const Pvc& claim) {
  const std::string& uid = volume.spec().claim_ref().uid();
  return ClaimKeyOf(volume) == KeyOf(claim.metadata()) &&
         (uid.empty() || uid == claim.metadata().uid());
}

void PointAtClaim(Pv& volume, const Pvc& claim) {
  core::v1::ObjectReference& reference = *volume.mutable_spec()->mutable_claim_ref();
  reference.set_api_version("v1");
  reference.set_kind("PersistentVolumeClaim");
  reference.set_namespace_(claim.metadata().namespace_());
  reference.set_name(claim.metadata().name());
  reference.set_uid(claim.metadata().uid());
  reference.set_resource_version(claim.metadata().resource_version());
}

Pv ReservedFor(Pv volume, const Pvc& claim) {
  if (!IsReservedFor(volume, claim)) Annotate(volume, kBoundByController, "yes");
  PointAtClaim(volume, claim);
  return volume;
}

std::string VolumeMismatch(const Pv& volume, const Pvc& claim) {
  return VolumeMismatchInClass(volume, claim, ClassNameOf(volume) == ClassNameOf(claim));
}

VolumeOffer OfferAmong(const SharedList<Pv>& volumes, const Pvc& claim) {
  const absl::StatusOr<LabelSelector> selector = LabelSelector::From(claim.spec().selector());
  std::map<std::pair<Quantity, std::string>, std::shared_ptr<const Pv>> by_size;
  for (const auto& volume : volumes) {
    if (volume->spec().has_claim_ref()) {
      if (IsReservedFor(*volume, claim) && VolumeMismatchInClass(*volume, claim, true).empty()) {
        return {.reserved = volume};
      }
    } else if (selector.ok() && selector->Matches(volume->metadata().labels()) &&
               VolumeMismatch(*volume, claim).empty()) {
      by_size[{api::StorageIn(volume->spec().capacity()), volume->metadata().name()}] = volume;
    }
  }
  VolumeOffer offer;
  for (const auto& [size, volume] : by_size) offer.free.push_back(volume);
  return offer;
}

std::string ClaimBehind(const core::v1::Volume& volume, const ObjectMeta& pod) {
  const core::v1::VolumeSource& source = volume.volume_source();
  return source.has_ephemeral() ? Cat(pod.name(), "-", volume.name())
                                : source.persistent_volume_claim().claim_name();
}

std::vector<ObjectKey> ClaimsOfPod(const core::v1::Pod& pod) {
  std::vector<ObjectKey> keys;
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    std::string name = ClaimBehind(volume, pod.metadata());
    if (!name.empty()) keys.push_back({pod.metadata().namespace_(), std::move(name)});
  }
  return keys;
}

std::string CheckMadeFor(const Pvc& claim, const ObjectMeta& pod) {
  const meta::v1::OwnerReference* owner = ControllerOf(claim.metadata());
  if (owner != nullptr && owner->uid() == pod.uid()) return "";
  return Cat("PVC ", KeyOf(claim.metadata()).ToString(), " was not created for pod ",
             KeyOf(pod).ToString(), " (pod is not owner)");
}

}  // namespace keelson::controllers
