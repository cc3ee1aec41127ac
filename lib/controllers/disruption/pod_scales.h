// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "controllers/common/pods.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/client/discovery.h"
#include "keelson/controller/manager.h"

namespace keelson::controllers {

// Finds how many replicas the controllers of some pods ask for. Thread-safe.
class PodScales {
 public:
  explicit PodScales(Manager& manager);

  // Each controller counts once, and a Deployment for its ReplicaSets. Pods that have none are
  // passed over. Blocks for one that no cache has; fails if it is not there, or has no scale.
  absl::StatusOr<std::int32_t> Sum(const Context& ctx, const Pods& pods) const;

 private:
  struct Scale {
    std::string uid;
    std::int32_t replicas = 0;
  };
  using Owner = meta::v1::OwnerReference;

  std::optional<Scale> Cached(const std::string& space, const Owner& owner) const;
  absl::StatusOr<Scale> Fetch(const Context& ctx, const ObjectMeta& pod, const Owner& owner) const;

  Client client_;
  Discovery discovery_;
  Cache<apps::v1::Deployment> deployments_;
  Cache<apps::v1::ReplicaSet> replica_sets_;
  Cache<apps::v1::StatefulSet> stateful_sets_;
  Cache<core::v1::ReplicationController> replication_controllers_;
};

}  // namespace keelson::controllers
