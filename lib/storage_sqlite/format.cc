// SPDX-License-Identifier: Apache-2.0
#include "storage_sqlite/format.h"

#include <zlib.h>

#include <array>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::sqlite {
namespace {

constexpr std::int64_t kApplicationId = 0x4b45454c;  // "KEEL"
constexpr std::int64_t kFormatVersion = 1;

// Rows are keyed by revision, and there is no index: the new rows of a commit lie side by side at
// the end of the table, so that it writes few pages.
constexpr char kTables[] = R"(
  CREATE TABLE state (revision INTEGER NOT NULL, negated INTEGER NOT NULL);
  INSERT INTO state VALUES (1, -1);
  CREATE TABLE records (modified INTEGER PRIMARY KEY, created INTEGER NOT NULL, expires INTEGER,
                        checksum INTEGER NOT NULL, key BLOB NOT NULL, value BLOB NOT NULL);
)";

// SQLite has no checksums of its own in the main file.
std::int64_t Checksum(const Record& record) {
  const std::string head =
      Cat(record.modified, " ", record.created, " ",
          record.expires ? absl::ToUnixNanos(*record.expires) : 0, " ", record.key.size(), " ");
  uLong sum = 0;
  for (const std::string* part : {&head, &record.key, &record.value}) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(part->data()), part->size());
  }
  return static_cast<std::int64_t>(sum);
}

absl::Status CheckIdentity(std::string_view path, std::int64_t application, std::int64_t version) {
  if (application != kApplicationId) {
    return absl::FailedPreconditionError(
        Cat(Quote(path), " is not a keelson store; choose another path"));
  }
  if (version > kFormatVersion) {
    return absl::FailedPreconditionError(Cat("the store ", Quote(path), " has format ", version,
                                             ", and this keelson reads format ", kFormatVersion,
                                             "; use a newer keelson"));
  }
  return version == kFormatVersion ? absl::OkStatus() : DamagedError(path, "no format version");
}

std::int64_t BigEndian(std::string_view bytes) {
  std::int64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

// Before the log is turned on, so that the file's own header always says what it is.
absl::Status CreateTables(Database& database) {
  return database.Execute(Cat("BEGIN; PRAGMA application_id = ", kApplicationId,
                              "; PRAGMA user_version = ", kFormatVersion, ";", kTables, "COMMIT")
                              .c_str());
}

absl::Status CheckPages(Database& database) {
  return database.Query("PRAGMA quick_check(1)", [&](const Row& row) {
    return row.Bytes(0) == "ok" ? absl::OkStatus()
                                : DamagedError(database.path(), Quote(row.Bytes(0)));
  });
}

absl::StatusOr<StoreContents> ReadContents(Database& database) {
  StoreContents contents;
  KEELSON_ASSIGN_OR_RETURN(
      contents.revision,
      database.QueryInteger("SELECT revision FROM state WHERE negated = -revision"));
  if (contents.revision < 1) return DamagedError(database.path(), "its revision is unreadable");
  const auto read = [&](const Row& row) {
    Record record{.key = std::string(row.Bytes(4)),
                  .value = std::string(row.Bytes(5)),
                  .created = row.Integer(1),
                  .modified = row.Integer(0)};
    if (!row.IsNull(2)) record.expires = absl::FromUnixNanos(row.Integer(2));
    if (Checksum(record) != row.Integer(3) || record.modified > contents.revision) {
      return DamagedError(database.path(),
                          Cat("the record ", Quote(Abbreviate(record.key)), " fails its check"));
    }
    contents.records.push_back(std::make_shared<const Record>(std::move(record)));
    return absl::OkStatus();
  };
  KEELSON_RETURN_IF_ERROR(
      database.Query("SELECT modified, created, expires, checksum, key, value FROM records", read));
  return contents;
}

class FileJournal final : public Journal {
 public:
  FileJournal(Database database, std::unique_ptr<OpenFile> lock)
      : lock_(std::move(lock)), database_(std::move(database)) {}

  absl::Status Start() {
    KEELSON_RETURN_IF_ERROR(database_.Query("PRAGMA journal_mode = WAL", [&](const Row& row) {
      if (row.Bytes(0) == "wal") return absl::OkStatus();
      return absl::FailedPreconditionError(Cat("the store ", Quote(database_.path()),
                                               " cannot have a write-ahead log; use a local disk"));
    }));
    // Some builds of SQLite zero every freed page, which doubles what an update writes.
    KEELSON_RETURN_IF_ERROR(
        database_.Execute("PRAGMA journal_size_limit = 8388608; PRAGMA secure_delete = FAST"));
    database_.CheckpointOnClose(true);
    KEELSON_ASSIGN_OR_RETURN(begin_, database_.Prepare("BEGIN IMMEDIATE"));
    KEELSON_ASSIGN_OR_RETURN(erase_, database_.Prepare("DELETE FROM records WHERE modified = ?"));
    KEELSON_ASSIGN_OR_RETURN(insert_,
                             database_.Prepare("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)"));
    KEELSON_ASSIGN_OR_RETURN(advance_,
                             database_.Prepare("UPDATE state SET revision = ?1, negated = -?1"));
    KEELSON_ASSIGN_OR_RETURN(commit_, database_.Prepare("COMMIT"));
    return absl::OkStatus();
  }

  absl::Status Commit(std::span<const Change> changes) override {
    absl::Status status = Stage(changes);
    bool may_be_logged = false;
    if (status.ok()) {
      status = database_.Run(commit_);
      if (status.ok()) return status;
      // A commit counts once its last frame is in the log, so one that could not be written does
      // not. After any later step fails, the frames are there until the next commit replaces them.
      const int code = database_.error_code();
      may_be_logged = code != SQLITE_FULL && code != SQLITE_IOERR_WRITE;
    }
    if (database_.in_transaction()) database_.Execute("ROLLBACK").IgnoreError();
    return may_be_logged
               ? absl::UnknownError(Cat(status.message(), "; the write may or may not be kept"))
               : absl::UnavailableError(Cat(status.message(), "; nothing was written"));
  }

 private:
  absl::Status Stage(std::span<const Change> changes) {
    KEELSON_RETURN_IF_ERROR(database_.Run(begin_));
    for (const Change& change : changes) {
      if (change.before) KEELSON_RETURN_IF_ERROR(database_.Run(erase_, {change.before->modified}));
      if (change.after) KEELSON_RETURN_IF_ERROR(Insert(*change.after));
    }
    return database_.Run(advance_, {changes.back().revision});
  }

  absl::Status Insert(const Record& record) {
    Database::Parameter expires;
    if (record.expires) expires = absl::ToUnixNanos(*record.expires);
    return database_.Run(insert_, {record.modified, record.created, expires, Checksum(record),
                                   std::string_view(record.key), std::string_view(record.value)});
  }

  const std::unique_ptr<OpenFile> lock_;  // First, so that it is let go last.
  Database database_;
  Database::Statement begin_, erase_, insert_, advance_, commit_;
};

}  // namespace

absl::Status CheckHeader(const OpenFile& file, const std::string& path) {
  // The offsets are those of https://sqlite.org/fileformat.html.
  std::array<char, 100> buffer{};
  const ssize_t size = ::pread(file.descriptor(), buffer.data(), buffer.size(), 0);
  if (size < 0) return LastFileError("read", path);
  if (size == 0) return absl::OkStatus();
  const std::string_view header(buffer.data(), buffer.size());
  return CheckIdentity(path, BigEndian(header.substr(68, 4)), BigEndian(header.substr(60, 4)));
}

absl::Status CheckFormat(Database& database) {
  KEELSON_ASSIGN_OR_RETURN(const auto application, database.QueryInteger("PRAGMA application_id"));
  KEELSON_ASSIGN_OR_RETURN(const auto version, database.QueryInteger("PRAGMA user_version"));
  return CheckIdentity(database.path(), application, version);
}

absl::StatusOr<StoreContents> Load(Database& database) {
  KEELSON_RETURN_IF_ERROR(database.Execute("PRAGMA synchronous = FULL"));
  KEELSON_ASSIGN_OR_RETURN(const auto pages, database.QueryInteger("PRAGMA page_count"));
  if (pages == 0) KEELSON_RETURN_IF_ERROR(CreateTables(database));
  KEELSON_RETURN_IF_ERROR(CheckFormat(database));
  KEELSON_RETURN_IF_ERROR(CheckPages(database));
  return ReadContents(database);
}

absl::StatusOr<std::unique_ptr<Journal>> MakeJournal(Database database,
                                                     std::unique_ptr<OpenFile> lock) {
  auto journal = std::make_unique<FileJournal>(std::move(database), std::move(lock));
  KEELSON_RETURN_IF_ERROR(journal->Start());
  return std::unique_ptr<Journal>(std::move(journal));
}

}  // namespace keelson::sqlite
