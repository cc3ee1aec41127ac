// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("a kind of which any stored value is encrypted is not written, and can be deleted") {
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  const auto storage = MakeMemoryStorage();
  const Cluster cluster({.server = {.storage = storage}});
  cluster.Create(maps, "metadata: {name: plain}");
  REQUIRE_OK(storage->Put(TestContext(), "/registry/configmaps/other/sealed",
                          "k8s:enc:aescbc:v1:key:bytes", {}));

  CHECK_THAT(cluster.Get("/api/v1/namespaces/other/configmaps/sealed")["message"].as_string(),
             test::Contains("encrypted at rest"));
  for (const Answer& refused : {cluster.Post(maps, "metadata: {name: a}"),
                                cluster.MergePatch(maps + "/plain", "data: {k: v}")}) {
    CHECK(refused.code == 403);
    CHECK_THAT(refused["message"].as_string(), test::Contains("encrypts them at rest"));
  }
  CHECK(cluster.Delete(maps + "/plain").code == 200);
  cluster.Create("/api/v1/namespaces/default/secrets", "metadata: {name: a}");
}

}  // namespace
}  // namespace keelson::test
