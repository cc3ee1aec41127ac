// SPDX-License-Identifier: Apache-2.0
#include "storage_flag.h"

#include "absl/flags/flag.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage/memory.h"

ABSL_FLAG(std::string, storage, "memory", "where objects are kept: memory or sqlite:PATH");

absl::StatusOr<ChosenStorage> OpenStorageFromFlags() {
  const std::string flag = absl::GetFlag(FLAGS_storage);
  if (flag == "memory") return ChosenStorage{.storage = keelson::MakeMemoryStorage()};
  return absl::InvalidArgumentError("--storage must be memory or sqlite:PATH, not " + flag);
}
