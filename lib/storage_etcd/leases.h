// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "absl/status/statusor.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// Shares one lease among keys that expire at nearly the same time, so that a write with a TTL
// seldom costs a second round trip. Thread-safe.
//
// etcd starts every lease afresh when it restarts or elects a leader, so a thread, which starts
// with the first lease, revokes each when its time is up.
class Leases {
 public:
  explicit Leases(Cluster& cluster) : cluster_(cluster) {}

  // A lease that ends no sooner than `ttl` from now. It ends later by up to a twentieth of that, a
  // minute at most, and by etcd's rounding to seconds.
  absl::StatusOr<std::int64_t> For(const Context& ctx, absl::Duration ttl);

  // For when etcd no longer has a lease that For returned.
  void Clear();

 private:
  struct Lease {
    std::int64_t id = 0;
    Context::TimePoint shared_until;
    int keys = 0;
  };

  void RevokeWhenDue(const Context& ctx);

  Cluster& cluster_;
  std::mutex mutex_;
  std::map<absl::Duration, Lease> by_ttl_;
  std::multimap<Context::TimePoint, std::int64_t> by_end_;
  std::condition_variable_any granted_;
  std::jthread revoker_;  // Last, so that it is joined first.
};

}  // namespace keelson::etcd
