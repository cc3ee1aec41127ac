// SPDX-License-Identifier: Apache-2.0
//
// What a ReplicationController's pods call for, as pure functions.
#pragma once

#include <cstddef>

#include "absl/time/time.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

// The `count` pods that are missed least: unscheduled before pending, before unready, before new.
SharedList<core::v1::Pod> SurplusPods(SharedList<core::v1::Pod> live, std::size_t count);

// When more pods may be made. A template whose pods fail at once must not fill the storage.
absl::Time ReplacementTime(const SharedList<core::v1::Pod>& finished, int replicas);

struct ReplicaCounts {
  // With the owner's present conditions.
  core::v1::ReplicationControllerStatus status;
  // When the next ready pod becomes available.
  absl::Time changes_at = absl::InfiniteFuture();
};
ReplicaCounts CountReplicas(const core::v1::ReplicationController& owner,
                            const SharedList<core::v1::Pod>& live, absl::Time now);

}  // namespace keelson::controllers
