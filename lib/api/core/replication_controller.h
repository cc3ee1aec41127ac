// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

void DefaultReplicationController(core::v1::ReplicationController& controller);
void ValidateReplicationController(const core::v1::ReplicationController& controller,
                                   const core::v1::ReplicationController* old, const Field& root);

}  // namespace keelson::rules
