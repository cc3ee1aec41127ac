// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/flowcontrol/v1/types.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources::flow {

// A spec that an update leaves alone is not checked again.
void ValidateSchema(const flowcontrol::v1::FlowSchema& schema,
                    const flowcontrol::v1::FlowSchema* old, const Field& root);
void ValidateLevel(const flowcontrol::v1::PriorityLevelConfiguration& level,
                   const flowcontrol::v1::PriorityLevelConfiguration* old, const Field& root);

// For either kind.
template <typename T>
void ValidateStatus(const T& object, const T* /*old*/, const Field& root) {
  absl::flat_hash_set<std::string> seen;
  (root / "status" / "conditions")
      .Each(object.status().conditions(), [&](const auto& condition, const Field& at) {
        (at / "type").Unique(condition.type(), seen);
        (at / "type").Present(condition.type());
      });
}

}  // namespace keelson::resources::flow
