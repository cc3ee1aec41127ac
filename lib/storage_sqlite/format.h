// SPDX-License-Identifier: Apache-2.0
//
// What is in the file. docs/storage.md describes it.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/system/open_file.h"
#include "keelson/storage/local_storage.h"
#include "storage_sqlite/database.h"

namespace keelson::sqlite {

// Refuses a file that is not empty and not a store of this format. It comes before SQLite sees the
// file, which would repair, and so change, another program's database.
absl::Status CheckHeader(const OpenFile& file, const std::string& path);

// The same check through SQLite, which also sees the write-ahead log.
absl::Status CheckFormat(Database& database);

// Makes the tables if the file is empty. Otherwise it checks every page and record, and writes
// nothing.
absl::StatusOr<StoreContents> Load(Database& database);

// A row's `checksum`. SQLite has none of its own in the main file.
std::int64_t Checksum(const Record& record);

// Zeroes the free middle of each page of rows, and syncs the file. When SQLite moves a row, it
// leaves a copy there that even its secure deletion misses. The log must be empty.
absl::Status EraseUnusedSpace(Database& database);

}  // namespace keelson::sqlite
