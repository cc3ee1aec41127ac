// SPDX-License-Identifier: Apache-2.0
//
// What a pod's fields mean, as the server, quota, the controllers and the node all read them.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/meta/quantity.h"

namespace keelson::api {

// Whether its phase is "Succeeded" or "Failed", which it never leaves.
inline bool HasFinished(const core::v1::PodStatus& status) {
  return status.phase() == "Succeeded" || status.phase() == "Failed";
}

// Whether the pod has that condition, with the status "True".
bool HasCondition(const core::v1::Pod& pod, std::string_view condition_type);

// Whether an init container goes on running beside the regular ones.
inline bool IsSidecar(const core::v1::Container& init) { return init.restart_policy() == "Always"; }

// "Guaranteed", "Burstable" or "BestEffort".
const char* QosClass(const core::v1::PodSpec& spec);

inline bool IsHugePages(std::string_view resource) { return resource.starts_with("hugepages-"); }

// Whether a pod as a whole can ask for it, in `spec.resources`.
inline bool IsPodLevelResource(std::string_view resource) {
  return resource == "cpu" || resource == "memory" || IsHugePages(resource);
}

enum class Bound { kRequests, kLimits };

// The most that a pod's containers request, or are limited to, at any one time: an init container
// runs beside the sidecars before it. The pod's own resources and its overhead are left out.
std::map<std::string, Quantity> PeakOfContainers(const core::v1::PodSpec& spec, Bound bound);

// Calls `edit(container)` for the init, the regular and the ephemeral containers. The last are of
// another type with the same fields.
template <typename Edit>
void EditContainers(core::v1::PodSpec& spec, const Edit& edit) {
  for (auto& container : *spec.mutable_init_containers()) edit(container);
  for (auto& container : *spec.mutable_containers()) edit(container);
  for (auto& container : *spec.mutable_ephemeral_containers()) {
    edit(*container.mutable_ephemeral_container_common());
  }
}

}  // namespace keelson::api
