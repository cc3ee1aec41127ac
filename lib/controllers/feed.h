// SPDX-License-Identifier: Apache-2.0
//
// How the built-in controllers hear of objects of every kind.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "keelson/client/client.h"
#include "keelson/controllers/builtin.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Thread-safe; no call blocks. The calls about one object must come in order.
class MetadataObserver {
 public:
  virtual ~MetadataObserver() = default;

  // The object exists, and may be new. Its `resourceVersion` is not needed.
  virtual void Changed(const GroupKind& kind, const ObjectMeta& metadata) = 0;
  // The object is gone for certain.
  virtual void Removed(const GroupKind& kind, const ObjectMeta& metadata) = 0;
  // Everything that existed at the start has been reported.
  virtual void Synced() = 0;
};

// Reports every object, and then every change, until `ctx` ends. It fails if it cannot go on
// without a gap.
using MetadataFeed = std::function<absl::Status(const Context& ctx, MetadataObserver& observer)>;

// The feed for any cluster, as keelson/controllers/builtin.h describes it.
MetadataFeed InformerFeed(Client client);

// RunBuiltinControllers on any feed, whose failure it returns.
absl::Status RunControllersOnFeed(const Context& ctx, const Client& client,
                                  const BuiltinControllerOptions& options,
                                  const MetadataFeed& feed);

}  // namespace keelson
