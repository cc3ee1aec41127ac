// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// FlowSchemas and PriorityLevelConfigurations, with the default ones. No request is queued by them.
absl::Status AddFlowControl(Catalog& catalog);

}  // namespace keelson::resources
