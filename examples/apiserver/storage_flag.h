// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/storage/storage.h"

struct ChosenStorage {
  std::shared_ptr<keelson::Storage> storage;
  // Where the credentials are kept unless --credentials says otherwise. Empty is nowhere.
  std::string credentials_directory;
  // What every key begins with, if not the server's default.
  std::optional<std::string> key_prefix;
};

// Opens the store that --storage names.
absl::StatusOr<ChosenStorage> OpenStorageFromFlags();
