// SPDX-License-Identifier: Apache-2.0
//
// For whoever writes a Storage over a database that others write too: append what happens there,
// and this gives the watches and the ranges at a past revision.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "keelson/storage/memory.h"
#include "keelson/storage/storage.h"

namespace keelson {

// A store's recent changes, and the watches that are cursors into them.
//
// A cursor is told of the first change that it has not read, so one that has read everything can
// skip any number of changes to other keys, and never expires. Thread-safe; wake functions run
// under its lock.
class ChangeLog {
 public:
  // What each key held; null where it did not exist.
  using PastRecords = std::map<std::string, RecordPtr, std::less<>>;

  // Changes that a cursor needs and the log does not hold.
  struct Gap {
    std::string_view prefix;
    Revision through = 0;
    std::size_t limit = 0;
  };
  // Adds the changes after `batch.through` to the batch, until it reaches the end of the gap or is
  // full. Runs without the log's lock, and may block.
  using Archive = std::function<absl::Status(const Context&, const Gap&, StorageWatch::Batch&)>;

  // The log starts empty, just after `revision`. Without an archive, what it drops has expired.
  ChangeLog(Revision revision, HistoryLimits limits, Archive archive = nullptr);

  // Adds whole revisions, in order and later than any before.
  void Append(std::span<const Change> changes);

  // Moves on to `revision`, over revisions that changed nothing here.
  void Advance(Revision revision);

  // Moves on to `revision`, over changes that only the archive may know.
  void Miss(Revision revision);

  // Has every watch read again, though nothing has changed.
  void WakeAll();

  // As Storage::Compact.
  absl::Status Compact(Revision revision);

  // As Storage::Watch. The watch must not outlive the log, and takes no notice of `fresh`.
  std::unique_ptr<StorageWatch> Watch(std::string prefix, Revision after,
                                      std::function<void()> wake);

  // The keys in `range` that have changed since its revision, as they were then. Errors are as for
  // Storage::Range.
  absl::StatusOr<PastRecords> Undo(const Storage::RangeOptions& range) const;

 private:
  class Cursor;

  std::deque<Change>::const_iterator FirstAfter(Revision revision) const;
  bool Holds(Revision after) const;
  absl::Status CheckKept(Revision revision) const;
  absl::Status CheckReached(Revision revision) const;
  void Notify(const Change& change);
  void DropThrough(Revision revision);

  const HistoryLimits limits_;
  const Archive archive_;

  mutable std::mutex mutex_;
  std::deque<Change> changes_;  // All those after `compacted_`, up to `revision_`.
  Revision compacted_;
  Revision revision_;
  std::size_t bytes_ = 0;
  absl::flat_hash_map<std::string, absl::flat_hash_set<Cursor*>> cursors_;  // By prefix.
  // How many cursors have a prefix of each length: a key is looked up at these lengths only.
  std::map<std::size_t, std::size_t> prefix_lengths_;
};

// Adds `change`, unless it begins a revision and the batch is full: then ends the batch before it.
bool AddToBatch(Change change, std::size_t limit, StorageWatch::Batch& batch);

// What a change keeps alive beyond the current records: the measure of HistoryLimits::max_bytes.
inline std::size_t HistorySize(const Record* replaced) {
  return replaced == nullptr ? 0 : replaced->key.size() + replaced->value.size();
}

inline const std::string& KeyOf(const Change& change) {
  return (change.after ? change.after : change.before)->key;
}

}  // namespace keelson
