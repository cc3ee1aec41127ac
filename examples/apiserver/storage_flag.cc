// SPDX-License-Identifier: Apache-2.0
#include "storage_flag.h"

#include "absl/flags/flag.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage/memory.h"
#include "keelson/storage_sqlite/sqlite.h"

ABSL_FLAG(std::string, storage, "memory", "where objects are kept: memory or sqlite:PATH");

absl::StatusOr<ChosenStorage> OpenStorageFromFlags() {
  const std::string flag = absl::GetFlag(FLAGS_storage);
  if (flag == "memory") return ChosenStorage{.storage = keelson::MakeMemoryStorage()};
  if (const std::string scheme = "sqlite:"; flag.starts_with(scheme)) {
    const std::string path = flag.substr(scheme.size());
    KEELSON_ASSIGN_OR_RETURN(auto storage, keelson::OpenSqliteStorage({.path = path}));
    return ChosenStorage{std::move(storage), path + ".credentials"};
  }
  return absl::InvalidArgumentError("--storage must be memory or sqlite:PATH, not " + flag);
}
