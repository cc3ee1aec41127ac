// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"

namespace keelson::resources {

// The kinds that keelson stores without acting on them, and of which it validates only the
// metadata: admission registration, certificate requests, flow control, runtime classes and
// dynamic resources.
absl::Status AddGenericResources(Catalog& catalog);

}  // namespace keelson::resources
