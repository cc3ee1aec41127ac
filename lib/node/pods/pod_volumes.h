// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "keelson/service/environment.h"
#include "node/pods/pass.h"

namespace keelson::node {

// One pod's volumes on a real node.
class PodVolumes {
 public:
  // Of those that have not been. An error is PrepareVolume's, and leaves those before it set up.
  absl::Status SetUp(Pass& pass);

  // Brings those up to date whose time has come, and takes over those of an earlier agent. One that
  // fails gets an event, and stays as it is until the next try.
  void Refresh(Pass& pass);

  // For a container that is about to be created. A volume that is not set up is left out.
  absl::StatusOr<std::vector<Mount>> MountsOf(const Pass& pass, const Container& container,
                                              const Environment& environment) const;

 private:
  struct Held {
    std::optional<PreparedVolume> volume;
    absl::Time due = absl::InfinitePast();
  };

  absl::Status Prepare(Pass& pass, const core::v1::Volume& volume);
  // Has all fall due that are ever refreshed, if the pod's labels or annotations have changed.
  void NoteMetadata(const Pod& pod);

  std::map<std::string, Held> held_;  // By name.
  std::string metadata_;
};

}  // namespace keelson::node
