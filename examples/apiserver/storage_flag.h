// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/storage/storage.h"

struct ChosenStorage {
  std::shared_ptr<keelson::Storage> storage;
  // Where the credentials are kept unless --credentials says otherwise. Empty is nowhere.
  std::string credentials_directory;
};

// Opens the store that --storage names.
absl::StatusOr<ChosenStorage> OpenStorageFromFlags();
