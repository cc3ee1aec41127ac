// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace keelson::sqlite {

absl::Status DamagedError(std::string_view path, std::string_view detail);

// One row of a result. Its bytes are valid until the next row.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

  bool IsNull(int column) const;
  std::int64_t Integer(int column) const;
  std::string_view Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// A connection, for one thread at a time. Errors name the file, and are DataLoss if it is damaged
// and Unavailable otherwise; those for lack of room are marked as IsStorageFull.
class Database {
 public:
  struct Release {
    void operator()(sqlite3* connection) const { sqlite3_close_v2(connection); }
    void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
  };
  using Statement = std::unique_ptr<sqlite3_stmt, Release>;
  // NULL, an integer or a blob.
  using Parameter = std::variant<std::monostate, std::int64_t, std::string_view>;
  using RowReader = absl::FunctionRef<absl::Status(const Row&)>;

  // `flags` are those of sqlite3_open_v2. Closing leaves the file and its log as they are, until
  // CheckpointOnClose is called.
  static absl::StatusOr<Database> Open(const std::string& path, int flags);
  void CheckpointOnClose(bool enabled);

  // Moves all of the log into the file, and has the log start again. `mode` is
  // SQLITE_CHECKPOINT_RESTART, or TRUNCATE to empty it too. It waits for no other program's read.
  absl::Status Checkpoint(int mode);

  // Makes the disk hold the file's first `bytes` now, before a checkpoint needs them.
  absl::Status Allocate(std::int64_t bytes);
  // Writes the open transaction's pages to the log, uncommitted.
  absl::Status Spill();

  // SQLite's own handle of the file: closing another would drop its locks.
  sqlite3_file& file() const;

  // Runs any number of statements, and drops their rows.
  absl::Status Execute(const char* sql);
  absl::Status Query(const char* sql, RowReader read);
  // The first column of the last row, or 0 if there is none.
  absl::StatusOr<std::int64_t> QueryInteger(const char* sql);

  absl::StatusOr<Statement> Prepare(const char* sql);
  // Runs a statement that returns no rows.
  absl::Status Run(const Statement& statement, std::initializer_list<Parameter> parameters = {});

  const std::string& path() const { return path_; }
  bool in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }
  // SQLite's extended code for the last failure.
  int error_code() const { return sqlite3_extended_errcode(connection_.get()); }

 private:
  Database(std::string file, sqlite3* connection)
      : path_(std::move(file)), connection_(connection) {}

  absl::Status LastError() const;
  absl::Status Error(int code, std::string cause) const;

  std::string path_;
  std::unique_ptr<sqlite3, Release> connection_;
};

}  // namespace keelson::sqlite
