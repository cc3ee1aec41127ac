// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "controllers/common/synced.h"
#include "controllers/volumes/matching.h"

namespace keelson::controllers {

// A Manager's claims, volumes and classes. Thread-safe.
class VolumeInventory {
 public:
  explicit VolumeInventory(ManagerCaches manager);

  const Synced<Pvc>& claims() const { return claims_; }
  const Synced<Pv>& volumes() const { return volumes_; }
  const Synced<StorageClass>& classes() const { return classes_; }

  VolumeOffer OfferFor(const Pvc& claim) const;
  // Whether the server has a volume for the claim, which the cache may be yet to show. It looks
  // only at the first hundred.
  absl::StatusOr<bool> IsOfferComing(const Context& ctx, const Pvc& claim) const;

  // These ask the server about what the cache lacks, and give null for what is not there either.
  absl::StatusOr<std::shared_ptr<const StorageClass>> ClassFor(const Context& ctx,
                                                               const Pvc& claim) const;
  absl::StatusOr<std::shared_ptr<const Pvc>> ClaimNamedBy(const Context& ctx,
                                                          const Pv& volume) const;
  // From the server alone.
  absl::StatusOr<std::shared_ptr<const Pv>> ReadVolume(const Context& ctx,
                                                       const std::string& name) const;

 private:
  Synced<Pvc> claims_;
  Synced<Pv> volumes_;
  Synced<StorageClass> classes_;
  // By the claim that they name, or else by their class.
  Index<Pv> by_taker_;
};

// The keys of those that have that value.
std::vector<ObjectKey> KeysIndexedAs(const ObjectIndex& index, const std::string& value);

// Of Pods, by ObjectKey::ToString of each claim that they use.
ObjectIndex IndexPodsByClaim(ManagerCaches manager);

}  // namespace keelson::controllers
