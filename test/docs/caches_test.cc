// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/manager.h"
#include "keelson/testing/env.h"
#include "support/check.h"

namespace keelson::test::caches_page {

using core::v1::ConfigMap;
using core::v1::Secret;

absl::Status UseCaches(const Context& ctx, const Client& client) {
  Manager manager(client);
  const Cache<ConfigMap> maps = manager.GetCache<ConfigMap>();
  const Index<ConfigMap> by_team = maps.AddIndex([](const ConfigMap& map) {
    const auto team = map.data().find("team");
    if (team == map.data().end()) return std::vector<std::string>();
    return std::vector<std::string>{team->second};
  });
  manager.Start();
  KEELSON_RETURN_IF_ERROR(maps.WaitForSync(ctx));

  KEELSON_ASSIGN_OR_RETURN(const auto settings, maps.Get({"default", "settings"}));
  ConfigMap edited = *settings;
  (*edited.mutable_data())["team"] = "blue";
  KEELSON_ASSIGN_OR_RETURN(const auto written, Api<ConfigMap>(client).Update(ctx, edited));
  KEELSON_RETURN_IF_ERROR(maps.WaitFor(ctx, written.object));

  KEELSON_ASSIGN_OR_RETURN(const SharedList<ConfigMap> blue, by_team.Find("blue"));
  CHECK(blue.size() == 1);
  return absl::OkStatus();
}

TEST_CASE("caches: an index finds what was written and waited for") {
  const testing::Env env({.controllers = false});
  env.Create<ConfigMap>("{metadata: {name: settings}}");
  CHECK_OK(UseCaches(env.context(), env.client()));
}

TEST_CASE("caches: a kind has its own namespaces, selector and transform") {
  const testing::Env env({.controllers = false});
  env.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
  env.Create<Secret>("{metadata: {namespace: shop, name: a, labels: {app: db}}, data: {k: dg==}}");
  env.Create<Secret>("{metadata: {namespace: shop, name: b}}");
  const Client& client = env.client();

  const auto drop_data = [](Secret& secret) { secret.clear_data(); };
  Manager manager(client, {.namespaces = {"shop", "blog"},
                           .informers = {For<Secret>({.labels = "app=db", .transform = drop_data}),
                                         For<ConfigMap>({.namespaces = {"kube-public"}})}});
  const Cache<Secret> secrets = manager.GetCache<Secret>();
  manager.Start();
  REQUIRE_OK(secrets.WaitForSync(env.context()));
  CHECK(secrets.size() == 1);
  CHECK(Ok(secrets.Get({"shop", "a"}))->data().empty());
}

// Only compiled, since it takes a fixed port.
absl::Status RunMonitored(const Context& ctx, const Client& client,
                          const Manager::Check& ping_database) {
  Manager manager(client, {.monitoring_address = ":8080"});
  manager.AddReadyCheck("database", ping_database);
  return manager.Run(ctx);
}

}  // namespace keelson::test::caches_page
