// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultNode(core::v1::Node& node);
// The part of ValidateNode that a write to the status must pass.
void ValidateNodeStatus(const core::v1::Node& node, const core::v1::Node* old, const Field& root);
void ValidateNode(const core::v1::Node& node, const core::v1::Node* old, const Field& root);

}  // namespace keelson::rules
