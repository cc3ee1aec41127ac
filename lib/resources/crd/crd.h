// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// CustomResourceDefinitions, and through them the custom resources.
absl::Status AddCustomResourceDefinitions(Catalog& catalog);

}  // namespace keelson::resources
