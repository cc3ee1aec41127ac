// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// Stored as v2, and served as v1 too.
absl::Status AddAutoscalers(Catalog& catalog);

}  // namespace keelson::resources
