// SPDX-License-Identifier: Apache-2.0
//
// A FlowSchema's condition `Dangling` tells whether its priority level is missing.
#pragma once

#include <memory>
#include <vector>

#include "keelson/api/flowcontrol/v1/types.pb.h"
#include "keelson/base/clock.h"
#include "keelson/base/logger.h"
#include "keelson/server/lookup.h"

namespace keelson::resources::flow {

// Null if it has none.
const flowcontrol::v1::FlowSchemaCondition* FindDangling(const flowcontrol::v1::FlowSchema& schema);

// The schema with the condition applied. Its owner and its words are kube-apiserver's, so that
// neither server rewrites the other's.
absl::StatusOr<Object> MarkDangling(const Object& schema, bool dangling, absl::Time now);

// Keeps the condition of every schema. It has no thread: whoever changes a schema or a level runs
// it. Thread-safe.
class DanglingMarker {
 public:
  DanglingMarker(const std::shared_ptr<Store>& schemas, std::shared_ptr<Store> levels,
                 std::shared_ptr<Clock> clock, Logger logger);

  // A failure is logged, and made good by the next run.
  void Run(const Context& ctx);

 private:
  absl::StatusOr<std::vector<Object>> Outdated(const Context& ctx);

  Lookup schemas_;
  Lookup levels_;
  const std::shared_ptr<Store::Subresource> writer_;
  const std::shared_ptr<Clock> clock_;
  const Logger logger_;
};

}  // namespace keelson::resources::flow
