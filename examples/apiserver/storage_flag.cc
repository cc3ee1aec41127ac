// SPDX-License-Identifier: Apache-2.0
#include "storage_flag.h"

#include "absl/flags/flag.h"
#include "etcd_flags.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage/memory.h"
#include "keelson/storage_sqlite/sqlite.h"

ABSL_FLAG(std::string, storage, "memory",
          "where objects are kept: memory, sqlite:PATH or etcd:URL[,URL...]");

absl::StatusOr<ChosenStorage> OpenStorageFromFlags() {
  const std::string flag = absl::GetFlag(FLAGS_storage);
  if (flag == "memory") return ChosenStorage{.storage = keelson::MakeMemoryStorage()};
  if (const std::string scheme = "sqlite:"; flag.starts_with(scheme)) {
    const std::string path = flag.substr(scheme.size());
    KEELSON_ASSIGN_OR_RETURN(auto storage, keelson::OpenSqliteStorage({.path = path}));
    return ChosenStorage{std::move(storage), path + ".credentials"};
  }
  if (const std::string scheme = "etcd:"; flag.starts_with(scheme)) {
#ifdef KEELSON_WITH_ETCD
    return OpenEtcdFromFlags(flag.substr(scheme.size()));
#else
    return absl::UnimplementedError("--storage etcd: needs gRPC, which this build did not find");
#endif
  }
  return absl::InvalidArgumentError(
      "--storage must be memory, sqlite:PATH or etcd:URL[,URL...], not " + flag);
}
