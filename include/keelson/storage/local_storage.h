// SPDX-License-Identifier: Apache-2.0
//
// The short way to a durable Storage of your own, and how the SQLite store is made: load the
// records, and write a Journal that saves changes.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "keelson/base/clock.h"
#include "keelson/storage/memory.h"
#include "keelson/storage/storage.h"

namespace keelson {

// The durable copy of a local store. Thread-safe, and called under no lock; commits come one at a
// time.
class Journal {
 public:
  virtual ~Journal() = default;

  // Makes all the changes durable, or none. They are in order, each to a key of its own, and there
  // is at least one.
  //
  // Unavailable: none was made.
  // Unknown: they may be found after a restart, unless another commit succeeds first.
  virtual absl::Status Commit(std::span<const Change> changes) = 0;

  // As those of Storage.
  virtual absl::Status CheckHealth() = 0;
  virtual absl::Status Checkpoint(const Context& ctx) = 0;
};

// What a journal has saved: the last revision, and the records that then existed.
struct StoreContents {
  Revision revision = 1;
  std::vector<RecordPtr> records;
};

struct LocalStorageOptions {
  std::shared_ptr<Clock> clock = SystemClock();  // Times the TTLs.
  HistoryLimits history;
  StoreContents contents;
  std::unique_ptr<Journal> journal;  // Null keeps no copy.
};

// A store that this process alone writes, and so answers every read from memory. Concurrent writes
// share a commit to the journal, and no reader or watcher sees one before that has succeeded.
std::shared_ptr<Storage> MakeLocalStorage(LocalStorageOptions options);

}  // namespace keelson
