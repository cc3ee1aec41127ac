// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "keelson/base/logger.h"
#include "keelson/storage/change_log.h"
#include "storage_etcd/archive.h"
#include "storage_etcd/change_stream.h"
#include "storage_etcd/cluster.h"

namespace keelson::etcd {

// Follows etcd on a thread of its own, through lost connections and leaders, and serves all of a
// store's watches from that one stream. History that it no longer holds is read from etcd again.
// Thread-safe.
class Feed {
 public:
  Feed(Cluster& cluster, std::string prefix, Logger logger);

  // As Storage::Watch, but takes no notice of `fresh`.
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake) {
    return log_.Watch(std::move(prefix), after, std::move(wake));
  }

  // Blocks until the watches have been told of every change up to `revision`, which etcd has
  // reached; with `connected`, also until etcd is known to have the history that they were told.
  //
  // Unavailable: that took longer than `patience`.
  absl::Status Await(const Context& ctx, Revision revision, absl::Duration patience,
                     bool connected = false);

  // Drops the history that etcd has compacted.
  void Forget(Revision revision);

  // Unavailable, for good: etcd has another history than the one that was followed. Whoever caches
  // records would take its revisions for ones that they have seen.
  absl::Status CheckHistory() const;
  // Makes that so, and wakes every watch.
  void NoteFork();

  // 0 until etcd has first been reached.
  Revision position() const;

 private:
  void Run(const Context& ctx);
  // Returns why the stream ended.
  absl::Status Follow(const Context& ctx, Revision after);
  // After a reconnection. A restored etcd may have passed the feed's position by then.
  absl::Status CompareHistory(const Context& ctx);
  // For a position that the feed reached by no event. etcd is slow to send an old one, so this has
  // a thread of its own.
  void SeekWitness(Revision revision);
  void NoteWitness(const std::optional<Witness>& witness);
  void Keep(const std::vector<Change>& changes);
  void Reach(Revision revision);

  Cluster& cluster_;
  const std::string prefix_;
  const Logger logger_;
  Archive archive_;
  ChangeLog log_;
  std::atomic<bool> forked_ = false;

  // Only the thread uses these.
  std::deque<std::pair<Revision, std::size_t>> kept_;  // The size of each change in the log.
  std::size_t kept_bytes_ = 0;
  bool broken_ = false;

  mutable std::mutex mutex_;
  Revision position_ = 0;
  Witness witness_;
  absl::Status failure_;  // Why there is no stream.
  std::multimap<Revision, std::condition_variable_any*> waiters_;

  std::jthread seeker_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace keelson::etcd
