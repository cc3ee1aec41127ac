// SPDX-License-Identifier: Apache-2.0
#include "storage_sqlite/journal.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "storage_sqlite/format.h"

namespace keelson::sqlite {
namespace {

// Deleting a record writes as many zeros, so this is more than the largest takes.
constexpr std::uint64_t kLogRoom = std::uint64_t{4} << 20;
// What the marks of a deletion may add to a value.
constexpr std::size_t kRoomForMarks = 1024;
constexpr absl::Duration kCheckpointPause = absl::Milliseconds(20);

std::size_t SizeOf(const RecordPtr& record) { return record ? record->value.size() : 0; }

bool MayFreeRoom(const Change& change) {
  return change.before && SizeOf(change.after) <= SizeOf(change.before) + kRoomForMarks;
}

// As far as the disk has it, and without changing the log's length.
void ReserveLogRoom(const std::string& path) {
  const OpenFile log(::open((path + "-wal").c_str(), O_WRONLY | O_CLOEXEC));
  struct statvfs disk{};
  if (!log.ok() || ::fstatvfs(log.descriptor(), &disk) != 0) return;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(kLogRoom, std::min(disk.f_blocks / 3, disk.f_bavail) * disk.f_frsize);
  ::fallocate(log.descriptor(), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
}

class FileJournal final : public Journal {
 public:
  FileJournal(Database database, std::unique_ptr<OpenFile> lock)
      : lock_(std::move(lock)), database_(std::move(database)) {}

  // Whoever needs to know the outcome has called Checkpoint.
  ~FileJournal() override {
    if (!at_rest_) PutToRest().IgnoreError();
  }

  absl::Status Start() {
    KEELSON_RETURN_IF_ERROR(database_.Query("PRAGMA journal_mode = WAL", [&](const Row& row) {
      if (row.Bytes(0) == "wal") return absl::OkStatus();
      return absl::FailedPreconditionError(Cat("the store ", Quote(database_.path()),
                                               " cannot have a write-ahead log; use a local disk"));
    }));
    KEELSON_RETURN_IF_ERROR(
        database_.Execute("PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = ON"));
    database_.CheckpointOnClose(true);
    KEELSON_ASSIGN_OR_RETURN(page_size_, database_.QueryInteger("PRAGMA page_size"));
    KEELSON_ASSIGN_OR_RETURN(pages_, database_.QueryInteger("PRAGMA page_count"));
    KEELSON_ASSIGN_OR_RETURN(begin_, database_.Prepare("BEGIN IMMEDIATE"));
    KEELSON_ASSIGN_OR_RETURN(erase_, database_.Prepare("DELETE FROM records WHERE modified = ?"));
    KEELSON_ASSIGN_OR_RETURN(insert_,
                             database_.Prepare("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)"));
    KEELSON_ASSIGN_OR_RETURN(advance_,
                             database_.Prepare("UPDATE state SET revision = ?1, negated = -?1"));
    KEELSON_ASSIGN_OR_RETURN(commit_, database_.Prepare("COMMIT"));
    ReserveLogRoom(database_.path());
    at_rest_ = false;
    return absl::OkStatus();
  }

  absl::Status Commit(std::span<const Change> changes) override {
    const std::lock_guard lock(mutex_);
    at_rest_ = false;
    absl::Status status = TryToCommit(changes);
    if (IsStorageFull(status) && database_.Checkpoint(SQLITE_CHECKPOINT_RESTART).ok()) {
      status = TryToCommit(changes);
    }
    // Only these may have some of the log's room for the file.
    if (IsStorageFull(status) && std::ranges::all_of(changes, MayFreeRoom) &&
        database_.Checkpoint(SQLITE_CHECKPOINT_TRUNCATE).ok()) {
      status = TryToCommit(changes);
      ReserveLogRoom(database_.path());
    }
    if (!status.ok()) refused_bytes_ = SizeOf(changes.front().after);
    return status;
  }

  // After a failure, it rehearses a write of that size until one would succeed.
  absl::Status CheckHealth() override {
    const std::lock_guard lock(mutex_);
    if (!refused_bytes_) return absl::OkStatus();
    database_.Checkpoint(SQLITE_CHECKPOINT_RESTART).IgnoreError();
    const auto record = std::make_shared<const Record>(
        Record{.value = std::string(*refused_bytes_ + static_cast<std::size_t>(page_size_), '\0'),
               .modified = INT64_MAX});
    const Change rehearsal{.revision = record->modified, .after = record};
    absl::Status status = Stage({&rehearsal, 1}).status();
    if (status.ok()) status = database_.Spill();
    RollBack();
    if (status.ok()) refused_bytes_.reset();
    return status;
  }

  absl::Status Checkpoint(const Context& ctx) override {
    std::unique_lock lock(mutex_);
    while (!at_rest_) {
      const absl::Status status = PutToRest();
      if (status.ok()) break;
      lock.unlock();
      if (!ctx.Sleep(kCheckpointPause).ok()) {
        return absl::UnavailableError(
            Cat("cannot checkpoint: ", status.message(), "; its newest writes are only in ",
                Quote(database_.path() + "-wal"), ", so keep the two files together"));
      }
      lock.lock();
    }
    return absl::OkStatus();
  }

 private:
  absl::Status PutToRest() {
    KEELSON_RETURN_IF_ERROR(database_.Checkpoint(SQLITE_CHECKPOINT_TRUNCATE));
    ReserveLogRoom(database_.path());
    KEELSON_RETURN_IF_ERROR(EraseUnusedSpace(database_));
    at_rest_ = true;
    return absl::OkStatus();
  }

  absl::Status TryToCommit(std::span<const Change> changes) {
    const absl::StatusOr<std::int64_t> pages = Stage(changes);
    const absl::Status status = pages.ok() ? database_.Run(commit_) : pages.status();
    if (status.ok()) {
      pages_ = *pages;
      return absl::OkStatus();
    }
    // A commit counts once its last frame is in the log, so one that could not be written does
    // not. After any later step fails, the frames are there until the next commit replaces them.
    const int code = database_.error_code();
    RollBack();
    if (pages.ok() && code != SQLITE_FULL && code != SQLITE_IOERR_WRITE) {
      return absl::UnknownError(Cat(status.message(), "; the write may or may not be kept"));
    }
    return Restated(status, absl::StatusCode::kUnavailable,
                    Cat(status.message(), "; nothing was written"));
  }

  // Returns how many pages the database will have.
  absl::StatusOr<std::int64_t> Stage(std::span<const Change> changes) {
    KEELSON_RETURN_IF_ERROR(database_.Run(begin_));
    for (const Change& change : changes) {
      if (change.before) KEELSON_RETURN_IF_ERROR(database_.Run(erase_, {change.before->modified}));
      if (change.after) KEELSON_RETURN_IF_ERROR(Insert(*change.after));
    }
    KEELSON_RETURN_IF_ERROR(database_.Run(advance_, {changes.back().revision}));
    KEELSON_ASSIGN_OR_RETURN(const auto pages, database_.QueryInteger("PRAGMA page_count"));
    if (pages > pages_) KEELSON_RETURN_IF_ERROR(database_.Allocate(pages * page_size_));
    return pages;
  }

  absl::Status Insert(const Record& record) {
    Database::Parameter expires;
    if (record.expires) expires = absl::ToUnixNanos(*record.expires);
    return database_.Run(insert_, {record.modified, record.created, expires, Checksum(record),
                                   std::string_view(record.key), std::string_view(record.value)});
  }

  void RollBack() {
    if (database_.in_transaction()) database_.Execute("ROLLBACK").IgnoreError();
  }

  const std::unique_ptr<OpenFile> lock_;  // First, so that it is let go last.
  std::mutex mutex_;
  Database database_;
  Database::Statement begin_, erase_, insert_, advance_, commit_;
  std::int64_t page_size_ = 0;
  std::int64_t pages_ = 0;  // As of the last commit.
  bool at_rest_ = true;     // Nothing is owed to the file.
  std::optional<std::size_t> refused_bytes_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Journal>> MakeJournal(Database database,
                                                     std::unique_ptr<OpenFile> lock) {
  auto journal = std::make_unique<FileJournal>(std::move(database), std::move(lock));
  KEELSON_RETURN_IF_ERROR(journal->Start());
  return journal;
}

}  // namespace keelson::sqlite
