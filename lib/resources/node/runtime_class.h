// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddRuntimeClasses(Catalog& catalog);

}  // namespace keelson::resources
