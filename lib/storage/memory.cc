// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/memory.h"

#include <utility>

#include "keelson/storage/local_storage.h"

namespace keelson {

std::shared_ptr<Storage> MakeMemoryStorage(MemoryStorageOptions options) {
  return MakeLocalStorage({.clock = std::move(options.clock), .history = options.history});
}

}  // namespace keelson
