// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/base/metrics.h"
#include "keelson/meta/identifiers.h"
#include "keelson/storage/storage.h"

namespace keelson::registry {

// `storage`, with its reads and writes timed as those of `resource`. Each series is made by its
// first operation, and goes with the result.
std::shared_ptr<Storage> MakeMeteredStorage(std::shared_ptr<Storage> storage,
                                            std::shared_ptr<MetricRegistry> metrics,
                                            GroupResource resource);

}  // namespace keelson::registry
