// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/storage/storage.h"
#include "keelson/storage_etcd/etcd.h"

namespace envtest {

// Objects last as long as they would in the etcd that `etcd` names. With the stand-in they go to
// SQLite in its data directory, and with a real one into that. Where none answers within a few
// seconds, they stay in memory.
absl::StatusOr<std::shared_ptr<keelson::Storage>> OpenStorage(
    const keelson::Context& ctx, const keelson::EtcdStorageOptions& etcd);

}  // namespace envtest
