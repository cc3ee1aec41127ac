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
  KEELSON_ASSIGN_OR_RETURN(const auto pages, database.QueryInteger("PRAGMA page_count"));
  if (pages == 0) KEELSON_RETURN_IF_ERROR(CreateTables(database));
  KEELSON_RETURN_IF_ERROR(CheckFormat(database));
  KEELSON_RETURN_IF_ERROR(CheckPages(database));
  return ReadContents(database);
}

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

absl::Status EraseUnusedSpace(Database& database) {
  constexpr char kLeafOfTable = 0x0d;  // No other page starts so, in a file below 100 GiB.
  constexpr std::size_t kLeafHeaderBytes = 8;
  KEELSON_ASSIGN_OR_RETURN(const auto size, database.QueryInteger("PRAGMA page_size"));
  KEELSON_ASSIGN_OR_RETURN(const auto count, database.QueryInteger("PRAGMA page_count"));
  sqlite3_file& file = database.file();
  const auto failure = [&] {
    return absl::UnavailableError(LastFileError("clean", database.path()).message());
  };
  std::string page(static_cast<std::size_t>(size), '\0');
  const std::string zeros = page;
  for (std::int64_t offset = size; offset < count * size; offset += size) {
    if (file.pMethods->xRead(&file, page.data(), static_cast<int>(size), offset) != SQLITE_OK)
      return failure();
    if (page[0] != kLeafOfTable) continue;
    // It lies between the pointers to the rows and the first row.
    const std::string_view bytes = page;
    const auto begin =
        kLeafHeaderBytes + 2 * static_cast<std::size_t>(BigEndian(bytes.substr(3, 2)));
    const auto end = static_cast<std::size_t>(BigEndian(bytes.substr(5, 2)));
    if (end > bytes.size() || bytes.find_first_not_of('\0', begin) >= end) continue;
    if (file.pMethods->xWrite(&file, zeros.data(), static_cast<int>(end - begin),
                              offset + static_cast<std::int64_t>(begin)) != SQLITE_OK)
      return failure();
  }
  return file.pMethods->xSync(&file, SQLITE_SYNC_FULL) == SQLITE_OK ? absl::OkStatus() : failure();
}

}  // namespace keelson::sqlite
