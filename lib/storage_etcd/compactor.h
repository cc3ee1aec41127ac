// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <thread>

#include "keelson/storage_etcd/etcd.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// Compacts etcd once in each interval, up to the revision that it had an interval before.
//
// All the servers on one etcd, kube-apiserver among them, agree through one key on whose turn it
// is: whoever finds the key's version as they last saw it writes the revision there, and compacts.
// One that cannot write the key, for want of permission or of room, takes every turn.
class Compactor {
 public:
  Compactor(Cluster& cluster, const EtcdStorageOptions& options);

 private:
  absl::Status TakeTurn(const Context& ctx);

  Cluster& cluster_;
  // As of the last turn.
  std::int64_t version_ = 0;
  Revision revision_ = 0;

  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace keelson::etcd
