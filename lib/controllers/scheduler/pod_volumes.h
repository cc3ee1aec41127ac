// SPDX-License-Identifier: Apache-2.0
//
// Where a pod's claims let it go, and what is left to do about them there. It does no I/O.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controllers/scheduler/fit.h"
#include "controllers/volumes/matching.h"

namespace keelson::controllers {

// One of a pod's claims. What the caches lack is null.
struct PodClaim {
  std::string name;
  bool is_ephemeral = false;
  std::shared_ptr<const Pvc> claim;
  // For a claim that names a volume.
  std::shared_ptr<const Pv> volume;
  // For one that does not.
  std::shared_ptr<const StorageClass> storage_class;
  VolumeOffer offer;
};

// The updates that start the binding of claims that have waited for their first consumer.
struct VolumeOrders {
  std::vector<Pv> reserved;
  std::vector<Pvc> to_provision;
};

class PodVolumes {
 public:
  PodVolumes() = default;
  PodVolumes(const ObjectMeta& pod, std::vector<PodClaim> claims);

  // Why it can go on no node at all; or empty.
  const std::string& obstacle() const { return obstacle_; }
  bool AreAllBound() const { return open_.empty(); }
  // The names of the ReadWriteOncePod claims.
  const std::vector<std::string>& exclusive() const { return exclusive_; }
  // Whether a claim of one of those uids is still unbound, and has no selected node any more.
  bool WasDeclined(const std::vector<std::string>& uids) const;

  Misfits MisfitsOn(const ObjectMeta& node) const;
  // For a node that fits.
  VolumeOrders OrdersFor(const ObjectMeta& node) const;

 private:
  // For each open claim its volume, or null if one is to be made. Nothing if one can have neither.
  std::optional<std::vector<const Pv*>> Assign(const ObjectMeta& node) const;

  std::string obstacle_;
  SharedList<Pv> bound_;
  std::vector<PodClaim> open_;  // The smallest first.
  std::vector<std::string> exclusive_;
};

}  // namespace keelson::controllers
