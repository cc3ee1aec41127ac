// SPDX-License-Identifier: Apache-2.0
//
// The names, pods and claims of a StatefulSet's ordinals, as pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/runtime/object.h"

namespace keelson::controllers {

// "db-3" is "db" and 3, and "data-db-3" is "data-db" and 3.
struct OrdinalName {
  std::string_view stem;
  std::int64_t ordinal = 0;
};
std::optional<OrdinalName> SplitOrdinal(std::string_view name);

// Nothing unless the pod's name is one that the set gives.
std::optional<std::int64_t> OrdinalIn(const apps::v1::StatefulSet& set, const core::v1::Pod& pod);

// Whether it is among those that `ordinals.start` and `replicas` ask for.
bool WantsOrdinal(const apps::v1::StatefulSet& set, std::int64_t ordinal);

std::string StatefulPodName(const apps::v1::StatefulSet& set, std::int64_t ordinal);

core::v1::Pod MakeStatefulPod(const apps::v1::StatefulSet& set, std::int64_t ordinal,
                              const core::v1::PodTemplateSpec& pattern,
                              const std::string& revision);

// Whether the pod has the label with its name, and a volume for each claim. As in Kubernetes, the
// label with its ordinal is not looked at, and is mended only along with those.
bool HasIdentity(const apps::v1::StatefulSet& set, const core::v1::Pod& pod);
void GiveIdentity(const apps::v1::StatefulSet& set, std::int64_t ordinal, core::v1::Pod& pod);

// `pattern` is one of a set's claim templates.
ObjectKey StatefulClaimKey(const apps::v1::StatefulSet& set,
                           const core::v1::PersistentVolumeClaim& pattern, std::int64_t ordinal);
core::v1::PersistentVolumeClaim MakeStatefulClaim(const apps::v1::StatefulSet& set,
                                                  const core::v1::PersistentVolumeClaim& pattern,
                                                  std::int64_t ordinal);

}  // namespace keelson::controllers
