// SPDX-License-Identifier: Apache-2.0
//
// Runs beside the folder `deploy` of the example's build.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "controller/rig.h"
#include "database-operator/scenario.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/client/config.h"
#include "keelson/controller/status.h"
#include "keelson/node/simulated.h"
#include "keelson/testing/env.h"
#include "keelson/testing/least_role.h"

namespace keelson::test {
namespace {

using batch::v1::Job;
using testing::Env;
using testing::Program;

// Ends its one pod, which runs on that node.
void CompleteJob(const Client& admin, node::SimulatedRuntime& runtime, const Job& job) {
  const auto pods = Ok(Api<core::v1::Pod>(admin, job.metadata().namespace_())
                           .List(TestContext(), {.labels = "job-name=" + job.metadata().name()}));
  REQUIRE(pods.items.size() == 1);
  REQUIRE_OK(runtime.Exit(KeyOf(pods.items.front().metadata()), "backups", 0));
}

void CompleteJob(const Env& env, const Job& job) {
  REQUIRE_OK(env.Settle());
  CompleteJob(env.client(), env.runtime("node-0"), job);
}

Program& StartAsDeployed(Env& env) {
  return env.Start(example::AddDatabaseOperator,
                   {.user = ServiceAccountUser({"databases", "operator"}),
                    .manager = {.leader_election = {{.name = "database-operator"}}},
                    .webhook_service = {{"databases", "webhooks"}}});
}

std::string TextOf(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

TEST_CASE("the operator passes its scenario in an Env, and its Role is the least for that") {
  Env env({.manifests = {"deploy"}, .nodes = 1});
  StartAsDeployed(env);
  Scenario(env.client(), [&](const Job& job) { CompleteJob(env, job); }).Run();
  REQUIRE_OK(env.Settle());

  const std::string role = testing::LeastRole(
      {.name = "database-operator", .account = {{"databases", "operator"}}},
      env.traffic().Requests({.user = "system:serviceaccount:databases:operator"}));
  std::ofstream("least-role.yaml") << role;
  INFO("to accept it, copy least-role.yaml from the example's build over its deploy/role.yaml");
  CHECK(role == TextOf("deploy/role.yaml"));
}

TEST_CASE("a change to a Database's counts causes no request") {
  Env env({.resources = {Resource<Database>()}, .nodes = 1, .manual_clock = true});
  env.Start(example::AddDatabaseOperator,
            {.user = {.name = "operator", .groups = {"system:masters"}}});
  env.Create<core::v1::Secret>("metadata: {name: shop-credentials}");
  env.Create<Database>("metadata: {name: shop}");
  REQUIRE_OK(env.Settle());
  const Api<Database> databases(env.client(), "default");
  REQUIRE(IsReady(Ok(databases.Get(env.context(), "shop"))));

  env.traffic().ClearRequests();
  REQUIRE_OK(databases.PatchStatus(env.context(), "shop", PatchType::kMerge,
                                   Yaml("status: {replicas: 9}")));
  REQUIRE_OK(env.Settle());
  CHECK(env.traffic().Requests({.user = "operator"}).empty());
}

TEST_CASE("a Database's readiness is put right when someone else has changed it") {
  Env env({.resources = {Resource<Database>()}, .nodes = 1});
  env.Start(example::AddDatabaseOperator);
  env.Create<core::v1::Secret>("metadata: {name: shop-credentials}");
  env.Create<Database>("metadata: {name: shop}");
  REQUIRE_OK(env.Settle());
  const Api<Database> databases(env.client(), "default");
  REQUIRE_OK(databases.PatchStatus(env.context(), "shop", PatchType::kMerge,
                                   Yaml("status: {conditions: null}")));
  REQUIRE_OK(env.Settle());
  CHECK(IsReady(Ok(databases.Get(env.context(), "shop"))));
}

TEST_CASE("after a crash, another replica finishes the clean-up once the Lease has run out") {
  Env env({.manifests = {"deploy"}, .nodes = 1, .manual_clock = true});
  Program& program = StartAsDeployed(env);
  env.Create<Database>("metadata: {name: shop}");
  REQUIRE_OK(env.Settle());
  const Api<Database> databases(env.client(), "default");
  REQUIRE_OK(databases.Delete(env.context(), "shop"));
  const Job job = Ok(env.Await<Job>({"default", "shop-erase"}));

  program.Kill();
  CompleteJob(env, job);
  program.Restart();
  REQUIRE_OK(env.Settle());
  CHECK_OK(databases.Get(env.context(), "shop"));
  env.Advance(absl::Seconds(20));
  CHECK_OK(env.AwaitGone<Database>({"default", "shop"}));
}

// on-kubernetes starts the cluster and the operator's program.
TEST_CASE("the operator passes its scenario on Kubernetes", "[.kubernetes]") {
  const char* const kubeconfig = std::getenv("KEELSON_TEST_KUBECONFIG");
  REQUIRE(kubeconfig != nullptr);
  const ClientConfig config = Ok(LoadKubeconfig(kubeconfig));
  REQUIRE(config.server.url.starts_with("https://127.0.0.1:"));
  const Client admin(Ok(Connect(config)));
  const std::vector<node::NodeOptions> nodes = Ok(node::SimulatedNodes(1));
  const BackgroundCall agent(
      [&](const Context& ctx) { return node::RunAgent(ctx, admin, {nodes}); });

  auto& runtime = dynamic_cast<node::SimulatedRuntime&>(*nodes.front().runtime);
  Scenario(admin, [&](const Job& job) { CompleteJob(admin, runtime, job); }).Run();
}

}  // namespace
}  // namespace keelson::test
