// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddLeases(Catalog& catalog);

}  // namespace keelson::resources
