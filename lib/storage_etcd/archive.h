// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "keelson/storage/change_log.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// The history that the feed no longer holds, or never did. Thread-safe.
//
// A replay costs etcd several times its size in memory. So there is one at a time, of bounded size,
// and all watches share it. It runs on a thread that starts with the first, and is kept for a
// minute after its last use.
class Archive {
 public:
  Archive(Cluster& cluster, std::string prefix) : cluster_(cluster), prefix_(std::move(prefix)) {}

  // A ChangeLog::Archive. Expired: that history was compacted away, or is too large.
  absl::Status Recall(const Context& ctx, const ChangeLog::Gap& gap, StorageWatch::Batch& batch);

  // Refuses from now on what comes after any revision below `revision`.
  void Forget(Revision revision);

 private:
  // All the changes after `after`, up to `through`.
  struct Replay {
    Revision after = 0;
    Revision through = 0;
    std::vector<Change> changes;

    bool Continues(Revision position) const { return after <= position && position < through; }
  };
  struct Need {
    Revision through = 0;
    absl::Status failure;
  };

  void Run(const Context& ctx);
  // Extends `replay` up to `through`, or as far as it can.
  absl::Status Fill(const Context& ctx, Revision through, Replay& replay) const;
  // Needs the lock.
  bool IsSettled(Revision position, const Need& need) const;

  Cluster& cluster_;
  const std::string prefix_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Revision oldest_ = 0;
  Replay replay_;
  bool used_ = false;
  std::multimap<Revision, Need> needs_;  // Of the waiting watches, by their position.
  std::jthread thread_;                  // Last, so that it is joined first.
};

}  // namespace keelson::etcd
