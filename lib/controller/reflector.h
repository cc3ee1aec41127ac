// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "controller/cache_feed.h"

namespace keelson::controller {

// Lists and watches one namespace until `ctx` ends. Errors are as for Informer::Run.
absl::Status Reflect(const Context& ctx, const InformerOptions& options, CacheFeed& feed);

}  // namespace keelson::controller
