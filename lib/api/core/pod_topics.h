// SPDX-License-Identifier: Apache-2.0
//
// What the files that make up the rules of a pod's spec ask of each other.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "api/core/pod_spec.h"
#include "api/rules/name_set.h"

namespace keelson::rules {

// Calls `visit(container, field)` for the init, the regular and the ephemeral containers. The last
// are of another type with the same fields. `field` is the spec.
template <typename Visit>
void EachContainer(const core::v1::PodSpec& spec, const Field& field, const Visit& visit) {
  (field / "initContainers").Each(spec.init_containers(), visit);
  (field / "containers").Each(spec.containers(), visit);
  (field / "ephemeralContainers")
      .Each(spec.ephemeral_containers(), [&](const auto& container, const Field& at) {
        visit(container.ephemeral_container_common(), at);
      });
}

inline bool IsSidecar(const core::v1::Container& init) { return init.restart_policy() == "Always"; }
inline bool IsHugePages(std::string_view resource) { return resource.starts_with("hugepages-"); }
// Whether a pod as a whole can ask for it.
inline bool IsPodLevelResource(std::string_view resource) {
  return resource == "cpu" || resource == "memory" || IsHugePages(resource);
}

// The most that a pod's containers request, or are limited to, at any one time.
enum class Bound { kRequests, kLimits };
std::map<std::string, Quantity> PeakOfContainers(const core::v1::PodSpec& spec, Bound bound);

// In these, `field` is the spec.
void ValidatePodScheduling(const core::v1::PodSpec& spec, const Field& field);

}  // namespace keelson::rules
