// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage_sqlite/sqlite.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "base/system/open_file.h"
#include "keelson/base/status_macros.h"
#include "storage_sqlite/database.h"
#include "storage_sqlite/format.h"
#include "storage_sqlite/journal.h"

namespace keelson {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kOwnerOnly = 0600;

// The file's one true name, so that a symbolic link leads to the same lock. Being absolute, it is
// also nothing that SQLite takes for a URI or for ":memory:".
absl::StatusOr<std::string> ResolvePath(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    return absl::InvalidArgumentError(Cat("a SQLite store needs a file name, not ", Quote(path)));
  }
  std::error_code error;
  fs::path resolved = fs::absolute(path, error);
  if (!error) resolved = fs::weakly_canonical(resolved, error);
  if (error) return absl::ErrnoToStatus(error.value(), Cat("cannot open ", Quote(path)));
  // What is still a link here leads nowhere.
  if (const auto found = fs::symlink_status(resolved, error);
      fs::exists(found) && !fs::is_regular_file(found)) {
    return absl::FailedPreconditionError(Cat(Quote(path), " is not a regular file"));
  }
  return resolved.string();
}

// The lock has a file of its own, as a refused second open must not touch the database: closing a
// descriptor of that would drop the locks that SQLite holds for the first.
absl::StatusOr<std::unique_ptr<OpenFile>> LockStore(const std::string& path) {
  const std::string name = path + "-lock";
  const int descriptor = ::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kOwnerOnly);
  if (descriptor < 0) return LastFileError("open the store", path);
  auto lock = std::make_unique<OpenFile>(descriptor);
  if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return LastFileError("lock", name);
  return absl::FailedPreconditionError(
      Cat("the store ", Quote(path), " is in use; stop the program that has it open"));
}

bool HasBytes(const std::string& path) {
  struct stat info{};
  return ::stat(path.c_str(), &info) == 0 && info.st_size > 0;
}

// Makes the file, or checks the one that is there. SQLite gives the file's mode to its log.
absl::Status PrepareFile(const std::string& path) {
  // SQLite would delete the log, and start afresh.
  if (!HasBytes(path) && HasBytes(path + "-wal")) {
    return sqlite::DamagedError(path, "it is missing or empty, but its -wal file is not");
  }
  const OpenFile file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kOwnerOnly));
  if (!file.ok()) return LastFileError("open the store", path);
  KEELSON_RETURN_IF_ERROR(sqlite::CheckHeader(file, path));
  if (::fchmod(file.descriptor(), kOwnerOnly) != 0) return LastFileError("set the mode of", path);
  return absl::OkStatus();
}

absl::Status SyncPath(const std::string& path) {
  const OpenFile file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.ok() || ::fsync(file.descriptor()) != 0) return LastFileError("write", path);
  return absl::OkStatus();
}

absl::Status CopyStore(const std::string& path, const std::string& empty_file) {
  KEELSON_ASSIGN_OR_RETURN(auto database, sqlite::Database::Open(path, SQLITE_OPEN_READONLY));
  KEELSON_RETURN_IF_ERROR(sqlite::CheckFormat(database));
  KEELSON_ASSIGN_OR_RETURN(const auto vacuum, database.Prepare("VACUUM INTO CAST(? AS TEXT)"));
  return database.Run(vacuum, {std::string_view(empty_file)});
}

}  // namespace

absl::StatusOr<std::shared_ptr<Storage>> OpenSqliteStorage(SqliteStorageOptions options) {
  KEELSON_ASSIGN_OR_RETURN(const std::string path, ResolvePath(options.path));
  KEELSON_ASSIGN_OR_RETURN(auto lock, LockStore(path));
  KEELSON_RETURN_IF_ERROR(PrepareFile(path));
  KEELSON_ASSIGN_OR_RETURN(auto database, sqlite::Database::Open(path, SQLITE_OPEN_READWRITE));
  KEELSON_RETURN_IF_ERROR(
      database.Execute(options.sync ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL"));
  KEELSON_ASSIGN_OR_RETURN(StoreContents contents, sqlite::Load(database));
  KEELSON_ASSIGN_OR_RETURN(auto journal, sqlite::MakeJournal(std::move(database), std::move(lock)));
  return MakeLocalStorage({.clock = std::move(options.clock),
                           .history = options.history,
                           .contents = std::move(contents),
                           .journal = std::move(journal)});
}

absl::Status BackUpSqliteStorage(const std::string& path, const std::string& destination) {
  KEELSON_ASSIGN_OR_RETURN(const std::string source, ResolvePath(path));
  KEELSON_ASSIGN_OR_RETURN(const std::string target, ResolvePath(destination));
  if (::access(source.c_str(), R_OK) != 0) return LastFileError("open the store", source);

  std::string partial = target + ".XXXXXX";
  if (!OpenFile(::mkostemp(partial.data(), O_CLOEXEC)).ok()) return LastFileError("write", target);
  const absl::Cleanup remove_partial = [&] { ::unlink(partial.c_str()); };
  if (const absl::Status copied = CopyStore(source, partial); !copied.ok()) {
    return {copied.code(), Cat("cannot back up to ", Quote(target), ": ", copied.message())};
  }
  KEELSON_RETURN_IF_ERROR(SyncPath(partial));
  // Unlike a rename, this replaces nothing.
  if (::link(partial.c_str(), target.c_str()) != 0) return LastFileError("write", target);
  return SyncPath(fs::path(target).parent_path().string());
}

}  // namespace keelson
