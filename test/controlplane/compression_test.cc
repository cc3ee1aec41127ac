// SPDX-License-Identifier: Apache-2.0
#include "keelson/client/config.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("a large reply is gzipped for a client that accepts it, and a watch never is") {
  Cluster cluster;
  const std::string maps = "/api/v1/namespaces/default/configmaps";
  cluster.Create(maps, "metadata: {name: small}");
  for (const std::string name : {"a", "b", "c"}) {
    cluster.Create(
        maps, "{metadata: {name: " + name + "}, data: {a: " + std::string(200'000, 'x') + "}}");
  }
  const auto encoding = [&](const std::string& target, const std::string& accepted) {
    const auto reply = Ok(cluster.server().Connect()->Send(
        TestContext(), {.target = target, .headers = {{"Accept-Encoding", accepted}}}));
    return std::string(reply->headers().Get("Content-Encoding"));
  };

  CHECK(encoding(maps, "gzip") == "gzip");
  CHECK(encoding(maps + "/a", "br, GZIP; q=0.5") == "gzip");
  CHECK(encoding(maps, "gzip;q=0").empty());
  CHECK(encoding(maps, "identity").empty());
  CHECK(encoding(maps + "/small", "gzip").empty());
  CHECK(encoding(maps + "?watch=1", "gzip").empty());

  const ServerEndpoint endpoint = Ok(cluster.server().Listen(TestContext()));
  const RestClient inflating(Ok(Connect(
      {.server = {.url = endpoint.url, .tls = {.authorities = endpoint.certificate_authority}},
       .token = endpoint.admin_token})));
  CHECK((inflating.Get(maps)["items"] == cluster.Get(maps)["items"]));
  CHECK((inflating.Get(maps + "/a").body == cluster.Get(maps + "/a").body));
}

}  // namespace
}  // namespace keelson::test
