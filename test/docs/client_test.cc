// SPDX-License-Identifier: Apache-2.0
#include <cstdlib>
#include <fstream>

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/base/json.h"
#include "keelson/client/api.h"
#include "keelson/client/config.h"
#include "keelson/client/request.h"
#include "keelson/testing/env.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace keelson::test::client_page {

absl::Status PauseWeb(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const Client client, Client::FromEnvironment());
  const Api<apps::v1::Deployment> deployments(client, "default");

  KEELSON_ASSIGN_OR_RETURN(const auto web, deployments.List(ctx, {.labels = "app=web"}));
  const auto pause = [](apps::v1::Deployment& deployment) {
    deployment.mutable_spec()->set_paused(true);
    return absl::OkStatus();
  };
  for (const apps::v1::Deployment& each : web.items) {
    KEELSON_RETURN_IF_ERROR(deployments.Modify(ctx, each.metadata().name(), pause).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<Client> StagingAsAnn(const std::string& path) {
  KEELSON_ASSIGN_OR_RETURN(ClientConfig config, LoadKubeconfig(path, {.context = "staging"}));
  config.impersonate = {.name = "ann", .groups = {"developers"}};
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config));
  const Client client(transport, {.default_namespace = config.default_namespace});
  return Client(client);
}

TEST_CASE("client.md: a client finds its cluster, lists by label and modifies") {
  const TempDir folder;
  const std::string kubeconfig = folder / "kubeconfig";
  REQUIRE(setenv("KUBECONFIG", kubeconfig.c_str(), 1) == 0);
  testing::Env env({.controllers = false});
  env.Listen(kubeconfig);
  const std::string spec = R"(
spec:
  selector: {matchLabels: {a: b}}
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}})";
  env.Create<apps::v1::Deployment>("metadata: {name: web, labels: {app: web}}" + spec);
  env.Create<apps::v1::Deployment>("metadata: {name: db}" + spec);

  REQUIRE_OK(PauseWeb(env.context()));
  const Api<apps::v1::Deployment> deployments(env.client(), "default");
  CHECK(Ok(deployments.Get(env.context(), "web")).spec().paused());
  CHECK_FALSE(Ok(deployments.Get(env.context(), "db")).spec().paused());
}

TEST_CASE("client.md: a client takes the context and the user that it is told to") {
  testing::Env env({.controllers = false});
  const TempDir folder;
  std::ofstream(folder / "kubeconfig") << env.Listen().Kubeconfig();
  CHECK_FALSE(StagingAsAnn(folder / "kubeconfig").ok());
  std::ofstream(folder / "more")
      << "contexts: [{name: staging, context: {cluster: keelson, user: keelson}}]";
  const Client client = Ok(StagingAsAnn(folder / "kubeconfig" + ":" + folder / "more"));

  const ApiReply reply = Ok(RequestBuilder(client, "POST", {"authentication.k8s.io", "v1"})
                                .Resource("selfsubjectreviews")
                                .Body("{}")
                                .Do(env.context()));
  const Value user = Ok(ParseJson(reply.body))["status"]["userInfo"];
  CHECK(user["username"] == "ann");
  CHECK(user["groups"].as_array().at(0) == "developers");
}

}  // namespace keelson::test::client_page
