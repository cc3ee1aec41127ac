// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "api/rules/field.h"
#include "keelson/api/core/v1/node.pb.h"

namespace keelson::rules {

void DefaultNode(core::v1::Node& node);
// For the status too.
void ValidateNode(const core::v1::Node& node, const core::v1::Node* old, const Field& root);

}  // namespace keelson::rules
