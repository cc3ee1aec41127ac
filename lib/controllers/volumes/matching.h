// SPDX-License-Identifier: Apache-2.0
//
// Which volumes a claim can have, and which claims a pod uses, as pure functions.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "controllers/common/entries.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/storage/v1/types.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

using Pv = core::v1::PersistentVolume;
using Pvc = core::v1::PersistentVolumeClaim;
using StorageClass = storage::v1::StorageClass;

inline constexpr char kBindCompleted[] = "pv.kubernetes.io/bind-completed";
inline constexpr char kBoundByController[] = "pv.kubernetes.io/bound-by-controller";
inline constexpr char kProvisionedBy[] = "pv.kubernetes.io/provisioned-by";
inline constexpr char kSelectedNode[] = "volume.kubernetes.io/selected-node";
inline constexpr char kStorageProvisioner[] = "volume.kubernetes.io/storage-provisioner";
inline constexpr char kBetaStorageProvisioner[] = "volume.beta.kubernetes.io/storage-provisioner";

template <typename T>
bool IsAnnotated(const T& object, const char* key) {
  return EntryOf(object.metadata().annotations(), key) != nullptr;
}
template <typename T>
void Annotate(T& object, const char* key, const std::string& value) {
  (*object.mutable_metadata()->mutable_annotations())[key] = value;
}

// Empty for none.
std::string ClassNameOf(const Pvc& claim);
std::string ClassNameOf(const Pv& volume);

// Both are false for null.
bool WaitsForConsumer(const StorageClass* storage_class);
bool HasProvisioner(const StorageClass* storage_class);
// The newest of those marked so, and of equals the first. Null if none is.
const StorageClass* DefaultAmong(const SharedList<StorageClass>& classes);
// The nodes from which its volumes can be used. It has no terms if all can.
core::v1::NodeSelector AllowedNodes(const StorageClass& storage_class);

// Of the claim that the volume names.
ObjectKey ClaimKeyOf(const Pv& volume);
// Whether the volume names this claim, with its uid or with none.
bool IsReservedFor(const Pv& volume, const Pvc& claim);
// Has the volume name the claim, uid and all.
void PointAtClaim(Pv& volume, const Pvc& claim);
// Likewise, and notes whether that was a controller's choice, which may be undone.
Pv ReservedFor(Pv volume, const Pvc& claim);

// Why a claim cannot have a volume, in the binder's words; empty if it can. The claim's selector is
// not asked, as for a volume that it names.
std::string VolumeMismatch(const Pv& volume, const Pvc& claim);

struct VolumeOffer {
  bool empty() const { return reserved == nullptr && free.empty(); }

  // If there is one, the claim can have no other. It may be of any class.
  std::shared_ptr<const Pv> reserved;
  // The smallest first, and then by name.
  SharedList<Pv> free;
};

// Those of `volumes` that a claim can have that names none. One that names no claim counts as free
// in any phase, since Available is only a write away.
VolumeOffer OfferAmong(const SharedList<Pv>& volumes, const Pvc& claim);

// The name of the claim behind a pod's volume, which may be an ephemeral one; else empty.
std::string ClaimBehind(const core::v1::Volume& volume, const ObjectMeta& pod);
std::vector<ObjectKey> ClaimsOfPod(const core::v1::Pod& pod);
// Empty if the claim was made for the pod's ephemeral volume, or else the complaint.
std::string CheckMadeFor(const Pvc& claim, const ObjectMeta& pod);

}  // namespace keelson::controllers
