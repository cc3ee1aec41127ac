// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/deletion.h"

#include "controllers/builtin/catalog.h"
#include "controllers/garbage_collector/garbage_collector.h"
#include "controllers/namespace_deletion/namespace_deleter.h"

namespace keelson {

absl::Status RunGarbageCollector(const Context& ctx, const Client& client,
                                 const MetadataFeed& feed) {
  controllers::GarbageCollector collector(client, controllers::kFewestDeleters);
  return feed(ctx, collector);
}

absl::Status RunNamespaceDeletion(const Context& ctx, const Client& client,
                                  const MetadataFeed& feed) {
  controllers::NamespaceDeleter deleter(client, controllers::kFewestDeleters);
  return feed(ctx, deleter);
}

}  // namespace keelson
