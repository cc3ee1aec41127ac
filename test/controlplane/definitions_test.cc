// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/scheme.h"
#include "keelson/meta/errors.h"
#include "keelson/resources/kinds.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/stores.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("every kind that a control plane stores has a definition that a registry takes alone") {
  std::vector<Kind> stored;
  const Extension note_stores = [&](Assembly& assembly) {
    for (const auto& store : assembly.stores) stored.push_back(store->kind());
    return absl::OkStatus();
  };
  const Cluster cluster({.server = {.extensions = {note_stores}}});
  REQUIRE(stored.size() > 50);

  for (const Kind& kind : stored) {
    INFO(kind.gvk.ToString());
    if (kind.gvk.kind == "CustomResourceDefinition") {
      CHECK(absl::IsNotFound(BuiltinDefinition(kind.gvk).status()));
      continue;
    }
    Registry registry =
        Ok(Registry::Create({.storage = MakeMemoryStorage(), .scheme = BuiltinScheme()}));
    const StoredResource made = Ok(MakeStoredResource(registry, Ok(BuiltinDefinition(kind.gvk))));
    const rest::Call call = SystemCall(TestContext(), kind.namespaced ? "a" : "");
    CHECK(IsInvalid(made.store->Create(call, kind.New(), {}).status()));
  }
}

TEST_CASE("a built-in kind's definition brings its defaults, rules and place in the storage") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  const Server server =
      Ok(Server::Create({.storage = storage,
                         .resources = {Ok(BuiltinDefinition({"", "v1", "Pod"})),
                                       Ok(BuiltinDefinition({"", "v1", "Service"}))}}));
  const RestClient api(server.Connect());
  const std::string pods = "/api/v1/namespaces/a/pods";

  CHECK(api.Post(pods, "{metadata: {name: p}, spec: {containers: [{name: c}]}}").Causes() ==
        std::vector<std::string>{"Required spec.containers[0].image"});
  const Value pod =
      api.Create(pods, "{metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}");
  CHECK(pod["spec"]["containers"].as_array().at(0)["imagePullPolicy"] == "Always");
  CHECK(pod["status"]["phase"] == "Pending");
  api.Create("/api/v1/namespaces/a/services", "{metadata: {name: s}, spec: {ports: [{port: 80}]}}");
  CHECK_OK(storage->Get(TestContext(), "/registry/services/specs/a/s"));
}

}  // namespace
}  // namespace keelson::test
