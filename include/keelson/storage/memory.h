// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>

#include "keelson/base/clock.h"
#include "keelson/storage/storage.h"

namespace keelson {

// How much of the past a store keeps for watches and for ranges at a revision. Beyond either
// limit, the oldest changes are compacted away.
struct HistoryLimits {
  std::size_t max_changes = 100'000;
  // Counts the keys and values that were replaced or deleted, which only the history keeps alive.
  std::size_t max_bytes = std::size_t{32} << 20;
};

struct MemoryStorageOptions {
  // Times the TTLs.
  std::shared_ptr<Clock> clock = SystemClock();
  HistoryLimits history;
};

// An empty store at revision 1, whose contents go when it does. It starts one thread when a key
// first gets a TTL, and none before.
std::shared_ptr<Storage> MakeMemoryStorage(MemoryStorageOptions options = {});

}  // namespace keelson
