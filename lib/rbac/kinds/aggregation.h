// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "keelson/base/logger.h"
#include "keelson/server/lookup.h"
#include "rbac/policy.h"

namespace keelson::rbac {

// By their indexes, the aggregating roles that do not hold what they select, and what they should
// hold. That is just what kube-controller-manager would write, so the two never undo each other.
std::map<std::size_t, PolicyRules> OutdatedAggregates(
    const std::vector<const v1::ClusterRole*>& roles);

// Keeps the rules of the ClusterRoles that have an `aggregationRule`. It has no thread: whoever
// changes a ClusterRole runs it. Thread-safe.
class RoleAggregator {
 public:
  RoleAggregator(const std::shared_ptr<Store>& cluster_roles, Logger logger);

  // A failure is logged, and made good by the next run.
  void Run(const Context& ctx);

 private:
  absl::StatusOr<std::vector<Object>> Outdated(const Context& ctx);

  Lookup roles_;
  const std::shared_ptr<Store::Subresource> writer_;
  const Logger logger_;
};

}  // namespace keelson::rbac
