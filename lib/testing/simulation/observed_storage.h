// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

#include "keelson/storage/storage.h"

namespace keelson::testing::simulation {

struct StorageObserver {
  // Before a key is changed or deleted: whether to write it once more as it is, ahead of that.
  std::function<bool(std::string_view key)> outruns;
  // On the writer's thread, once the store has it. `touch` marks such a rewrite.
  std::function<void(const Change& change, bool touch)> written;
};

std::shared_ptr<Storage> ObservedStorage(std::shared_ptr<Storage> storage,
                                         StorageObserver observer);

}  // namespace keelson::testing::simulation
