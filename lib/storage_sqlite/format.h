// SPDX-License-Identifier: Apache-2.0
//
// What is in the file. docs/storage.md describes it.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/open_file.h"
#include "storage/local_storage.h"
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

// Writes to a database that has been loaded. Lets go of `lock` after closing it.
absl::StatusOr<std::unique_ptr<Journal>> MakeJournal(Database database,
                                                     std::unique_ptr<OpenFile> lock);

}  // namespace keelson::sqlite
