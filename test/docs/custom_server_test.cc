// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/server/server.h"
#include "keelson/tokens/tokens.h"
#include "support/check.h"
#include "support/rest_client.h"

namespace keelson::test::custom_server_page {

absl::StatusOr<Server> WithTokens() {
  return Server::Create({.resources = {Resource<core::v1::ServiceAccount>()},
                         .extensions = {ServiceAccountTokens()}});
}

TEST_CASE("custom-server.md: tokens need only a store of ServiceAccounts") {
  const Server server = Ok(WithTokens());
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient api(server.Connect());
  const std::string accounts = "/api/v1/namespaces/shop/serviceaccounts";
  api.Create(accounts, "metadata: {name: robot}");
  const std::string token =
      api.Create(accounts + "/robot/token", "{}")["status"]["token"].as_string();
  const Value review =
      api.Create("/apis/authentication.k8s.io/v1/tokenreviews", "spec: {token: " + token + "}");
  CHECK(review["status"]["user"]["username"] == "system:serviceaccount:shop:robot");
}

}  // namespace keelson::test::custom_server_page
