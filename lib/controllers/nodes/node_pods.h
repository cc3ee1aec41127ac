// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "controllers/common/pods.h"
#include "controllers/common/synced.h"
#include "keelson/controller/conditions.h"
#include "keelson/meta/errors.h"

namespace keelson::controllers {

// The pods of each node, and a way into their status that their agent's writes do not foil.
class NodePods : public Synced<core::v1::Pod> {
 public:
  explicit NodePods(Manager& manager)
      : Synced(manager),
        api_(manager.client()),
        by_node_(cache().AddIndex(
            [](const core::v1::Pod& pod) { return std::vector{pod.spec().node_name()}; })) {}

  Pods On(const std::string& node) const { return by_node_.Find(node).value_or(Pods()); }

  // Succeeds for a pod that has gone.
  absl::Status EditStatus(const Context& ctx, const core::v1::Pod& seen,
                          absl::FunctionRef<void(core::v1::PodStatus&)> edit) const {
    const ObjectMeta& metadata = seen.metadata();
    const auto if_same = [&](core::v1::Pod& pod) {
      if (pod.metadata().uid() == metadata.uid()) edit(*pod.mutable_status());
      return absl::OkStatus();
    };
    const absl::Status written =
        api_.In(metadata.namespace_()).ModifyStatus(ctx, metadata.name(), if_same).status();
    return IsNotFound(written) ? absl::OkStatus() : written;
  }

 private:
  Api<core::v1::Pod> api_;
  Index<core::v1::Pod> by_node_;
};

// A Predicate: more than the pod's status has changed, or it has been bound.
inline bool PlacementChanged(const core::v1::Pod& before, const core::v1::Pod& after) {
  return before.metadata().generation() != after.metadata().generation() ||
         before.spec().node_name() != after.spec().node_name();
}

}  // namespace keelson::controllers
