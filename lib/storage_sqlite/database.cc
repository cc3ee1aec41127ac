// SPDX-License-Identifier: Apache-2.0
#include "storage_sqlite/database.h"

#include <cerrno>
#include <system_error>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/storage/storage.h"

namespace keelson::sqlite {
namespace {

// How long to wait for a lock that some other program holds, such as the sqlite3 shell.
constexpr int kBusyTimeoutMs = 5000;

int Bind(sqlite3_stmt* statement, int index, const Database::Parameter& parameter) {
  if (const auto* integer = std::get_if<std::int64_t>(&parameter)) {
    return sqlite3_bind_int64(statement, index, *integer);
  }
  if (const auto* bytes = std::get_if<std::string_view>(&parameter)) {
    return sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

absl::Status DamagedError(std::string_view path, std::string_view detail) {
  return absl::DataLossError(
      Cat("the store ", Quote(path), " is damaged (", detail, "); restore it from a backup"));
}

bool Row::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Row::Integer(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Row::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (data == nullptr) return "";
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<Database> Database::Open(const std::string& path, int flags) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open_v2(path.c_str(), &connection, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database(path, connection);
  if (code != SQLITE_OK) return database.LastError();
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
  database.CheckpointOnClose(false);
  return database;
}

void Database::CheckpointOnClose(bool enabled) {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, enabled ? 0 : 1, nullptr);
}

absl::Status Database::Checkpoint(int mode) {
  sqlite3_busy_timeout(connection_.get(), 0);
  const int code = sqlite3_wal_checkpoint_v2(connection_.get(), "main", mode, nullptr, nullptr);
  absl::Status status;
  if (code != SQLITE_OK) {
    status = code == SQLITE_BUSY ? Error(code, "another program is reading it") : LastError();
  }
  sqlite3_busy_timeout(connection_.get(), kBusyTimeoutMs);
  return status;
}

absl::Status Database::Allocate(std::int64_t bytes) {
  // SQLite heeds the hint only once it has a size to grow in. Large steps spare most commits a
  // change to the file; the last is its smallest page, for the disk's last room.
  for (int step : {256 << 10, 512}) {
    sqlite3_int64 size = bytes;
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_CHUNK_SIZE, &step);
    if (sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_SIZE_HINT, &size) == SQLITE_OK)
      return absl::OkStatus();
  }
  return Error(SQLITE_FULL, sqlite3_errstr(SQLITE_FULL));
}

absl::Status Database::Spill() {
  const int code = sqlite3_db_cacheflush(connection_.get());
  return code == SQLITE_OK ? absl::OkStatus() : Error(code & 0xff, sqlite3_errstr(code));
}

sqlite3_file& Database::file() const {
  sqlite3_file* handle = nullptr;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &handle);
  return *handle;
}

absl::Status Database::Execute(const char* sql) {
  const int code = sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr);
  return code == SQLITE_OK ? absl::OkStatus() : LastError();
}

absl::Status Database::Query(const char* sql, RowReader read) {
  KEELSON_ASSIGN_OR_RETURN(const Statement statement, Prepare(sql));
  int code = SQLITE_OK;
  while ((code = sqlite3_step(statement.get())) == SQLITE_ROW) {
    KEELSON_RETURN_IF_ERROR(read(Row(statement.get())));
  }
  return code == SQLITE_DONE ? absl::OkStatus() : LastError();
}

absl::StatusOr<std::int64_t> Database::QueryInteger(const char* sql) {
  std::int64_t value = 0;
  KEELSON_RETURN_IF_ERROR(Query(sql, [&](const Row& row) {
    value = row.Integer(0);
    return absl::OkStatus();
  }));
  return value;
}

absl::StatusOr<Database::Statement> Database::Prepare(const char* sql) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr) != SQLITE_OK) {
    return LastError();
  }
  return Statement(statement);
}

absl::Status Database::Run(const Statement& statement,
                           std::initializer_list<Parameter> parameters) {
  int index = 0;
  for (const Parameter& parameter : parameters) {
    if (Bind(statement.get(), ++index, parameter) != SQLITE_OK) return LastError();
  }
  absl::Status status =
      sqlite3_step(statement.get()) == SQLITE_DONE ? absl::OkStatus() : LastError();
  sqlite3_reset(statement.get());
  return status;
}

absl::Status Database::LastError() const {
  return Error(error_code() & 0xff, sqlite3_errmsg(connection_.get()));
}

absl::Status Database::Error(int code, std::string cause) const {
  const int system_error = errno;
  // The SQL is fixed, so it is in error only where the tables are not what they should be.
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    return DamagedError(path_, cause);
  }
  if (system_error != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
    Append(cause, ": ", std::generic_category().message(system_error));
  }
  const absl::Status error =
      absl::UnavailableError(Cat("the store ", Quote(path_), " failed: ", cause));
  const bool no_room = system_error == ENOSPC || system_error == EDQUOT || system_error == EFBIG;
  return code == SQLITE_FULL || (code == SQLITE_IOERR && no_room) ? MarkStorageFull(error) : error;
}

}  // namespace keelson::sqlite
