// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddNamespaces(Catalog& catalog);
absl::Status AddPods(Catalog& catalog);

}  // namespace keelson::resources
