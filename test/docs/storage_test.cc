// SPDX-License-Identifier: Apache-2.0
#include <filesystem>

#include "keelson/base/status_macros.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/storage_sqlite/sqlite.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::test::storage_page {

absl::Status ServeFromSqlite(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(auto storage, OpenSqliteStorage({.path = "keelson.db"}));
  KEELSON_ASSIGN_OR_RETURN(Server server, CreateControlPlane({.server = {.storage = storage}}));
  return server.Serve(ctx, {.credentials_directory = "keelson.db.credentials"});
}

TEST_CASE("storage.md: a server on SQLite leaves its database and its credentials") {
  const TempDir folder;
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const absl::Status served = ServeFromSqlite(Context().WithTimeout(absl::ZeroDuration()));
  std::filesystem::current_path(before);

  CHECK_OK(served);
  CHECK(std::filesystem::is_regular_file(folder / "keelson.db"));
  CHECK_FALSE(std::filesystem::is_empty(folder / "keelson.db.credentials"));
}

}  // namespace keelson::test::storage_page
