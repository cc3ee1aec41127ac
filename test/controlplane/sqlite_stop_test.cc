// SPDX-License-Identifier: Apache-2.0
#include <filesystem>

#include "keelson/client/client.h"
#include "keelson/storage_sqlite/sqlite.h"
#include "support/cluster.h"
#include "support/temp_dir.h"

namespace keelson::test {
namespace {

TEST_CASE("a server whose own hook holds a client of it still closes its SQLite file") {
  struct Holder final : Admission {
    std::optional<Client> client;
  };
  const TempDir dir;
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  const auto on = [&](const char* file) { return Ok(OpenSqliteStorage({.path = dir / file})); };
  std::optional<RestClient> outliving;
  {
    const auto holder = std::make_shared<Holder>();
    Cluster cluster({.server = {.storage = on("db"), .api = {.admission = {holder}}}});
    holder->client.emplace(cluster.server().Connect());
    outliving.emplace(cluster.server().Connect());
    cluster.Create(maps, "metadata: {name: a}");
  }
  std::filesystem::copy_file(dir / "db", dir / "copy");

  CHECK(outliving->Get(maps).code == 503);
  for (const char* file : {"copy", "db"}) {
    CHECK(Cluster({.server = {.storage = on(file)}}).Get(maps + "/a").code == 200);
  }
}

}  // namespace
}  // namespace keelson::test
