// SPDX-License-Identifier: Apache-2.0
//
// How the built-in controllers hear of objects of every kind.
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "keelson/client/client.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Thread-safe; no call blocks. The calls about one object must come in order.
class MetadataObserver {
 public:
  virtual ~MetadataObserver() = default;

  // The object exists, and may be new. Only a feed that may skip an object altogether, as an
  // informer does, must give its `resourceVersion`.
  virtual void Changed(const GroupKind& kind, const ObjectMeta& metadata) = 0;
  // The object is gone for certain.
  virtual void Removed(const GroupKind& kind, const ObjectMeta& metadata) = 0;
  // Everything that existed at the start has been reported.
  virtual void Synced() = 0;
};

// Reports every object, and then every change, until `ctx` ends. It fails if it cannot go on
// without a gap. Once it has returned, it calls `observer` no more.
using MetadataFeed = std::function<absl::Status(const Context& ctx, MetadataObserver& observer)>;

// The feed for any cluster. It has an informer, and so a thread, for each kind in discovery. It
// follows CRDs as they come and go, and looks for other new kinds every 30 seconds. A kind that
// cannot be listed holds the start back for as long.
//
// Kinds are not in step with each other. As in Kubernetes, a dependent made moments before its
// owner's orphaning or foreground deletion can be missed, and is then deleted after the owner.
//
// It fails if discovery cannot be read at the start.
MetadataFeed InformerFeed(Client client);

}  // namespace keelson
