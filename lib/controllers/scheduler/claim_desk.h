// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "controllers/scheduler/pod_volumes.h"
#include "controllers/volumes/inventory.h"

namespace keelson::controllers {

// The scheduler's dealings with claims, volumes and classes. When one of those changes, it fires
// the pods with no node that may care. Thread-safe.
class ClaimDesk {
 public:
  ClaimDesk(ManagerCaches manager, const ExternalTrigger& trigger);

  absl::Status WaitForSync(const Context& ctx) const;

  PodVolumes Survey(const core::v1::Pod& pod) const;
  // Conflict: another has changed one of them, and the pod will be fired.
  absl::Status Place(const Context& ctx, const VolumeOrders& orders) const;

 private:
  void NoteClaim(const CacheChange<Object>& change) const;
  void NoteVolume(const CacheChange<Object>& change) const;
  void NoteClass(const CacheChange<Object>& change) const;
  void Fire(const std::string& claim) const;

  const ExternalTrigger trigger_;
  const VolumeInventory inventory_;
  // The pods with claims and no node: by each claim, and all by the empty text.
  const ObjectIndex waiting_;
  const Subscription subscriptions_[3];
};

}  // namespace keelson::controllers
