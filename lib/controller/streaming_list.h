// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "controller/cache_feed.h"

namespace keelson::controller {

// Reads a watch that asked for its initial events as a list, up to the bookmark that ends them.
//
// Unimplemented: the server seems to have taken it for a plain watch.
absl::Status ReadStreamingList(const Context& ctx, ObjectWatch& watch, CacheFeed& feed);

}  // namespace keelson::controller
