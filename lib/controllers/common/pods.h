// SPDX-License-Identifier: Apache-2.0
//
// What the controllers of workloads read in a pod, as pure functions.
#pragma once

#include "absl/time/time.h"
#include "keelson/api/core/pod.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

using Pods = SharedList<core::v1::Pod>;

// Neither finished nor terminating.
inline bool IsActivePod(const core::v1::Pod& pod) {
  return !api::HasFinished(pod.status()) && !pod.metadata().has_deletion_timestamp();
}

inline bool IsReadyPod(const core::v1::Pod& pod) { return api::HasCondition(pod, "Ready"); }

// When it has been ready for that long. InfiniteFuture if it is not ready.
absl::Time AvailableAt(const core::v1::Pod& pod, std::int32_t min_ready_seconds);

// With a `generateName` from its owner's name, and that owner as its controller.
core::v1::Pod PodFromTemplate(const core::v1::PodTemplateSpec& pattern,
                              const GroupVersionKind& owner_kind, const ObjectMeta& owner);

}  // namespace keelson::controllers
