// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "keelson/controllers/feed.h"
#include "keelson/storage/storage.h"

namespace keelson::controlplane {

// Follows every object under `key_root` with one watch, on the caller's thread. Unlike informers
// it keeps the order of changes across kinds, so a dependent is always known before the later
// deletion of its owner.
MetadataFeed StorageFeed(std::shared_ptr<Storage> storage, std::string key_root);

}  // namespace keelson::controlplane
