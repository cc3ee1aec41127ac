// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "base/system/open_file.h"
#include "keelson/storage/local_storage.h"
#include "storage_sqlite/database.h"

namespace keelson::sqlite {

// Commits to a database that has been loaded, and holds `lock` until it has closed that.
//
// A full disk cannot wedge it. The file is given its room before a commit, so a checkpoint needs
// none; and the log keeps room of its own, which a checkpoint makes free for deletions.
absl::StatusOr<std::unique_ptr<Journal>> MakeJournal(Database database,
                                                     std::unique_ptr<OpenFile> lock);

}  // namespace keelson::sqlite
