// SPDX-License-Identifier: Apache-2.0
#include "controllers/volumes/binding_plan.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"

namespace keelson::controllers {
namespace {

using ClaimAction = ClaimStep::Action;

ClaimStep BindClaimTo(std::shared_ptr<const Pv> volume) {
  return {ClaimAction::kBind, std::move(volume)};
}

ClaimStep KeepClaimWaiting(const char* type, const char* reason, std::string message) {
  return {.event = {type, reason, std::move(message)}};
}

ClaimStep LoseClaim(const char* reason, const char* message) {
  return {.action = ClaimAction::kLose, .event = {"Warning", reason, message}};
}

ClaimStep PlanBoundClaim(const Pvc& claim, const std::shared_ptr<const Pv>& volume) {
  if (claim.spec().volume_name().empty()) {
    return LoseClaim(
        "ClaimLost",
        "Bound claim has lost reference to PersistentVolume. Data on the volume is lost!");
  }
  if (volume == nullptr) {
    return LoseClaim("ClaimLost",
                     "Bound claim has lost its PersistentVolume. Data on the volume is lost!");
  }
  if (volume->spec().has_claim_ref() &&
      volume->spec().claim_ref().uid() != claim.metadata().uid()) {
    return LoseClaim("ClaimMisbound",
                     "Two claims are bound to the same volume, this one is bound incorrectly");
  }
  return BindClaimTo(volume);
}

ClaimStep PlanClaimOfNamedVolume(const Pvc& claim, const std::shared_ptr<const Pv>& volume) {
  const std::string name = Quote(claim.spec().volume_name());
  if (volume == nullptr) {
    return KeepClaimWaiting("Normal", "FailedBinding", Cat("volume ", name, " does not exist"));
  }
  if (IsReservedFor(*volume, claim)) return BindClaimTo(volume);
  if (volume->spec().has_claim_ref()) {
    return KeepClaimWaiting("Warning", "FailedBinding",
                            Cat("volume ", name, " already bound to a different claim."));
  }
  const std::string mismatch = VolumeMismatch(*volume, claim);
  if (mismatch.empty()) return BindClaimTo(volume);
  return KeepClaimWaiting("Warning", "VolumeMismatch",
                          Cat("Cannot bind to requested volume ", name, ": ", mismatch));
}

// A volume that can do more is kept for a claim that needs that, even if it is smaller.
std::shared_ptr<const Pv> PlainestVolume(const SharedList<Pv>& smallest_first) {
  std::shared_ptr<const Pv> best = smallest_first.front();
  for (const auto& volume : smallest_first) {
    if (volume->spec().access_modes_size() < best->spec().access_modes_size()) best = volume;
  }
  return best;
}

ClaimStep AwaitConsumer(const std::vector<std::string>& pods) {
  if (pods.empty()) {
    return KeepClaimWaiting("Normal", "WaitForFirstConsumer",
                            "waiting for first consumer to be created before binding");
  }
  return KeepClaimWaiting("Normal", "WaitForPodScheduled",
                          Cat("waiting for ", pods.size() > 1 ? "pods " : "pod ",
                              absl::StrJoin(pods, ","), " to be scheduled"));
}

ClaimStep PlanProvisioning(const Pvc& claim, const StorageClass* storage_class) {
  if (ClassNameOf(claim).empty()) {
    return KeepClaimWaiting(
        "Normal", "FailedBinding",
        "no persistent volumes available for this claim and no storage class is set");
  }
  if (storage_class == nullptr) {
    return KeepClaimWaiting(
        "Warning", "ProvisioningFailed",
        Cat("storageclass.storage.k8s.io ", Quote(ClassNameOf(claim)), " not found"));
  }
  const std::string& provisioner = storage_class->provisioner();
  if (!HasProvisioner(storage_class)) {
    return KeepClaimWaiting("Warning", "ProvisioningFailed",
                            "no volume plugin matched name: " + provisioner);
  }
  return {.action = ClaimAction::kHandOver,
          .event = {"Normal", "ExternalProvisioning",
                    Cat("Waiting for a volume to be created either by the external provisioner '",
                        provisioner, "' or manually by the system administrator.")}};
}

VolumeStep FailVolume(const char* reason, std::string message) {
  return {.phase = "Failed", .event = {"Warning", reason, std::move(message)}};
}

// Only the objects are reclaimed: no file is touched.
VolumeStep ReclaimVolume(const Pv& volume) {
  const core::v1::PersistentVolumeSource& source = volume.spec().persistent_volume_source();
  const std::string& policy = volume.spec().persistent_volume_reclaim_policy();
  const std::string released = volume.status().phase() == "Failed" ? "" : "Released";
  if (policy == "Recycle") {
    if (!source.has_host_path() && !source.has_nfs()) {
      return FailVolume("VolumeFailedRecycle", "No recycler plugin found for the volume!");
    }
    return {released, VolumeStep::Action::kUnbind, {"Normal", "VolumeRecycled", "Volume recycled"}};
  }
  if (policy != "Delete" || source.has_csi() || IsAnnotated(volume, kProvisionedBy) ||
      volume.metadata().has_deletion_timestamp()) {
    return {released};
  }
  if (!source.has_host_path()) {
    return FailVolume("VolumeFailedDelete",
                      Cat("error getting deleter volume plugin for volume ",
                          Quote(volume.metadata().name()), ": no deletable volume plugin matched"));
  }
  const std::string& path = source.host_path().path();
  if (path.starts_with("/tmp/") && path != "/tmp/") return {released, VolumeStep::Action::kDelete};
  return FailVolume("VolumeFailedDelete",
                    "host_path deleter only supports /tmp/.+ but received provided " + path);
}

}  // namespace

ClaimStep PlanClaim(const Pvc& claim, const ClaimSurroundings& around) {
  if (IsAnnotated(claim, kBindCompleted)) return PlanBoundClaim(claim, around.named);
  if (!claim.spec().volume_name().empty()) return PlanClaimOfNamedVolume(claim, around.named);
  if (around.offer.reserved != nullptr) return BindClaimTo(around.offer.reserved);
  if (claim.metadata().has_deletion_timestamp()) return {};
  if (WaitsForConsumer(around.storage_class.get())) {
    if (!IsAnnotated(claim, kSelectedNode)) return AwaitConsumer(around.unscheduled_pods);
  } else if (!around.offer.free.empty()) {
    return BindClaimTo(PlainestVolume(around.offer.free));
  }
  if (!api::ClassOf(claim) && !around.default_class.empty()) return {ClaimAction::kSetClass};
  return PlanProvisioning(claim, around.storage_class.get());
}

Pvc ClaimNaming(Pvc claim, const Pv& volume) {
  if (claim.spec().volume_name().empty()) Annotate(claim, kBoundByController, "yes");
  claim.mutable_spec()->set_volume_name(volume.metadata().name());
  Annotate(claim, kBindCompleted, "yes");
  return claim;
}

Pvc ClaimBoundTo(Pvc claim, const Pv& volume) {
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  *status.mutable_access_modes() = volume.spec().access_modes();
  // From then on, these are a resizer's to keep.
  if (status.phase() != "Bound") *status.mutable_capacity() = volume.spec().capacity();
  if (status.phase() == "Pending" && volume.spec().has_volume_attributes_class_name()) {
    status.set_current_volume_attributes_class_name(volume.spec().volume_attributes_class_name());
  }
  status.set_phase("Bound");
  return claim;
}

Pvc ClaimInPhase(Pvc claim, const std::string& phase) {
  core::v1::PersistentVolumeClaimStatus& status = *claim.mutable_status();
  status.set_phase(phase);
  status.clear_access_modes();
  status.clear_capacity();
  status.clear_current_volume_attributes_class_name();
  return claim;
}

VolumeStep PlanVolume(const Pv& volume, const Pvc* claim) {
  if (volume.spec().claim_ref().uid().empty()) return {"Available"};
  if (claim == nullptr) return ReclaimVolume(volume);
  const std::string& chosen = claim->spec().volume_name();
  if (chosen.empty()) return {};
  if (chosen == volume.metadata().name()) return {"Bound"};
  // Its claim took another. One that was made for that claim alone is of no more use.
  if (IsAnnotated(volume, kProvisionedBy) &&
      volume.spec().persistent_volume_reclaim_policy() == "Delete") {
    return ReclaimVolume(volume);
  }
  return {.action = VolumeStep::Action::kUnbind};
}

Pv UnboundVolume(Pv volume) {
  if (volume.mutable_metadata()->mutable_annotations()->erase(kBoundByController) > 0) {
    volume.mutable_spec()->clear_claim_ref();
  } else {
    volume.mutable_spec()->mutable_claim_ref()->clear_uid();
  }
  return volume;
}

}  // namespace keelson::controllers
