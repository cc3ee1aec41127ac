// SPDX-License-Identifier: Apache-2.0
//
// What a node's state calls for, as pure functions.
#pragma once

#include <optional>

#include "absl/time/time.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::controllers {

bool IsReadyNode(const core::v1::Node& node);
bool HasNoExecuteTaint(const core::v1::Node& node);

// With the conditions that its agent reports set to Unknown.
core::v1::Node AsLost(core::v1::Node node, absl::Time now);

// With the taints that follow from its conditions and its cordon, and the others as they were.
core::v1::Node WithDueTaints(core::v1::Node node, bool may_evict, absl::Time now);

// For how long the pod stays under the node's NoExecute taints.
absl::Duration ToleratedFor(const core::v1::PodSpec& spec, const core::v1::Node& node);

}  // namespace keelson::controllers
