// SPDX-License-Identifier: Apache-2.0
//
// The two built-in controllers that act on every kind, each without the others. They block until
// `ctx` ends, or fail as the feed does. Several copies may run at once: each decides on what the
// server says, and makes its write depend on that.
#pragma once

#include "keelson/controllers/feed.h"

namespace keelson {

// See BuiltinControllerOptions for what they do.
absl::Status RunGarbageCollector(const Context& ctx, const Client& client,
                                 const MetadataFeed& feed);
absl::Status RunNamespaceDeletion(const Context& ctx, const Client& client,
                                  const MetadataFeed& feed);

}  // namespace keelson
