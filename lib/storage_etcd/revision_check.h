// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "absl/status/statusor.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// By a round trip of its own.
absl::StatusOr<Revision> AskForRevision(const Context& ctx, Cluster& cluster);

// Asks etcd for its revision. All who ask during one round trip share the next. Thread-safe.
class RevisionCheck {
 public:
  explicit RevisionCheck(Cluster& cluster) : cluster_(cluster) {}

  // No less than the revision of any write that was acknowledged, to anyone, before the call.
  absl::StatusOr<Revision> Current(const Context& ctx);

 private:
  Cluster& cluster_;

  std::mutex mutex_;
  std::condition_variable_any ended_;
  bool asking_ = false;
  std::uint64_t begun_ = 0;
  std::uint64_t answered_ = 0;  // The round that `answer_` is from.
  absl::StatusOr<Revision> answer_;
};

}  // namespace keelson::etcd
