// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include "controllers/common/pods.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/controller/manager.h"

namespace keelson::controllers {

// Which pods each budget selects. Both are filed by label, so only a selector that asks for no
// label's value costs a scan of its namespace. Thread-safe.
class BudgetMembers {
 public:
  explicit BudgetMembers(Manager& manager);

  absl::StatusOr<Pods> PodsOf(const policy::v1::PodDisruptionBudget& budget) const;
  std::vector<ObjectKey> BudgetsOf(const core::v1::Pod& pod) const;

 private:
  Cache<core::v1::Pod> pods_;
  Index<core::v1::Pod> pods_by_label_;
  Index<policy::v1::PodDisruptionBudget> budgets_by_label_;
};

}  // namespace keelson::controllers
