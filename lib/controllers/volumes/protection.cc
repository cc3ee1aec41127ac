// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <string>

#include "controllers/volumes/inventory.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controllers/volumes.h"

namespace keelson {
namespace controllers {
namespace {

constexpr char kClaimProtection[] = "kubernetes.io/pvc-protection";
constexpr char kVolumeProtection[] = "kubernetes.io/pv-protection";

// Puts the finalizer on a live object, and takes it off a terminating one that is not in use. That
// is an update, so that it fails if the object has changed since it was judged.
absl::StatusOr<Next> KeepProtected(const Context& ctx, const SyncedObjects& objects, Object object,
                                   const std::string& finalizer) {
  ObjectMeta& metadata = *object.mutable_metadata();
  if (!metadata.has_deletion_timestamp()) {
    metadata.add_finalizers(finalizer);
  } else {
    auto& finalizers = *metadata.mutable_finalizers();
    finalizers.erase(std::remove(finalizers.begin(), finalizers.end(), finalizer),
                     finalizers.end());
  }
  return UnlessOvertaken(objects.Update(ctx, object, "").status());
}

bool IsProtectionSettled(const ObjectMeta& metadata, const char* finalizer) {
  return HasFinalizer(metadata, finalizer) != metadata.has_deletion_timestamp();
}

// From when it has a node until it is gone, even if it has finished. An ephemeral volume is let go
// a little sooner, since a foreground deletion of its pod waits for the claim.
bool HoldsClaim(const core::v1::Pod& pod, const Pvc& claim) {
  const ObjectMeta& metadata = pod.metadata();
  if (pod.spec().node_name().empty()) return false;
  const bool is_shut_down =
      metadata.has_deletion_timestamp() && metadata.deletion_grace_period_seconds() == 0;
  for (const core::v1::Volume& volume : pod.spec().volumes()) {
    if (ClaimBehind(volume, metadata) != claim.metadata().name()) continue;
    if (!volume.volume_source().has_ephemeral()) return true;
    if (!is_shut_down && CheckMadeFor(claim, metadata).empty()) return true;
  }
  return false;
}

bool HoldOnClaimsChanged(const core::v1::Pod& before, const core::v1::Pod& after) {
  return before.metadata().deletion_grace_period_seconds() !=
         after.metadata().deletion_grace_period_seconds();
}

class ClaimProtector {
 public:
  explicit ClaimProtector(Manager& manager)
      : claims_(manager, KindOf<Pvc>()), api_(manager.client()), pods_(IndexPodsByClaim(manager)) {}

  absl::StatusOr<Next> Reconcile(const Context& ctx, const Pvc& claim) const {
    const ObjectMeta& metadata = claim.metadata();
    if (IsProtectionSettled(metadata, kClaimProtection)) return Next::OnChange();
    if (metadata.has_deletion_timestamp()) {
      KEELSON_ASSIGN_OR_RETURN(const auto cached, pods_.Find(KeyOf(metadata).ToString()));
      for (const auto& pod : cached) {
        if (HoldsClaim(*pod, claim)) return Next::OnChange();
      }
      // Data is at stake, and the cache may be yet to show a pod.
      KEELSON_ASSIGN_OR_RETURN(const auto stored, api_.In(metadata.namespace_()).List(ctx));
      for (const core::v1::Pod& pod : stored.items) {
        if (HoldsClaim(pod, claim)) return NotYet("a pod that the cache lacks uses the claim");
      }
    }
    return KeepProtected(ctx, claims_, claim, kClaimProtection);
  }

 private:
  const SyncedObjects claims_;
  const Api<core::v1::Pod> api_;
  const Index<core::v1::Pod> pods_;
};

absl::StatusOr<Next> ProtectVolume(const SyncedObjects& volumes, const Context& ctx,
                                   const Pv& volume) {
  const ObjectMeta& metadata = volume.metadata();
  if (IsProtectionSettled(metadata, kVolumeProtection) ||
      (metadata.has_deletion_timestamp() && volume.status().phase() == "Bound")) {
    return Next::OnChange();
  }
  return KeepProtected(ctx, volumes, volume, kVolumeProtection);
}

}  // namespace
}  // namespace controllers

void AddClaimProtectionController(Manager& manager, const ControllerOptions& options) {
  using controllers::ClaimProtector;
  const auto self = std::make_shared<ClaimProtector>(manager);
  manager.Add(
      Controller<controllers::Pvc>("pvc-protection", options,
                                   std::bind_front(&ClaimProtector::Reconcile, self))
          .Watches<core::v1::Pod>(controllers::ClaimsOfPod, controllers::HoldOnClaimsChanged));
}

void AddVolumeProtectionController(Manager& manager, const ControllerOptions& options) {
  const controllers::SyncedObjects volumes(manager, KindOf<controllers::Pv>());
  manager.Add(Controller<controllers::Pv>("pv-protection", options,
                                          std::bind_front(controllers::ProtectVolume, volumes)));
}

}  // namespace keelson
