// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/clock.h"
#include "keelson/storage/memory.h"
#include "keelson/storage/storage.h"

namespace keelson {

struct SqliteStorageOptions {
  // The file, on a local disk. It is made if need be; its directory must exist. PATH-wal, PATH-shm
  // and PATH-lock appear beside it. All have mode 0600.
  std::string path;
  // Times the TTLs, which also run while the store is closed.
  std::shared_ptr<Clock> clock = SystemClock();
  // History is kept in memory only: it starts again at the revision that the store is opened at.
  HistoryLimits history;
  // If false, a write does not wait for the disk. It still outlasts a crash of the program; one of
  // the machine can lose the last writes, and leaves the file sound.
  bool sync = true;
};

// A durable store in one SQLite file, which it owns until it is destroyed. Opening checks the
// whole file and reads it into memory, from where all reads are then answered.
//
// A write is on disk before it returns and before any reader or watcher sees it; concurrent writes
// share one commit. Once its commit has begun, a write waits for it even if its context ends. While
// the disk is full, reads and deletions go on; what needs more room is Unavailable, and so is
// CheckHealth.
//
// Checkpoint, or else destruction, moves PATH-wal into PATH and erases the bytes of replaced and
// deleted values. Another program's read that is under way keeps that from happening.
//
// Leave the file to SQLite while it is open: closing any other descriptor of it in this process
// drops SQLite's locks. To copy it, use BackUpSqliteStorage.
//
// A file that is refused is not changed.
//   FailedPrecondition: another store has it open, it is not keelson's, or its format is newer.
//   DataLoss: it is damaged.
//   NotFound, PermissionDenied, Unavailable: it cannot be made, read or written.
absl::StatusOr<std::shared_ptr<Storage>> OpenSqliteStorage(SqliteStorageOptions options);

// Copies the store at `path`, as of one revision, to a new file with mode 0600 that can be opened
// as a store. The store may be open meanwhile, in any process, and its writes are not held up.
// Blocks until the copy is on disk; `destination` appears whole or not at all.
//
// AlreadyExists: `destination` does. Other errors are as for OpenSqliteStorage.
absl::Status BackUpSqliteStorage(const std::string& path, const std::string& destination);

}  // namespace keelson
