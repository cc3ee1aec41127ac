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

using apps::v1::StatefulSet;
using batch::v1::Job;
using testing::Env;
using testing::Program;

// An Env has no controllers of StatefulSets and Jobs. These report what theirs would.
void PlayWorkloadControllers(Env& env) {
  const Client client = env.client();
  env.Start(Controller<StatefulSet>(
      "sets", {}, [client](const Context& ctx, const StatefulSet& set) -> absl::StatusOr<Next> {
        KEELSON_ASSIGN_OR_RETURN(
            const auto done,
            FromYaml<apps::v1::StatefulSetStatus>(
                "{replicas: $n, readyReplicas: $n, availableReplicas: $n, updatedReplicas: $n,"
                " observedGeneration: $seen, currentRevision: $seen}",
                {{"n", set.spec().replicas()}, {"seen", set.metadata().generation()}}));
        KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, set, [&](auto& status) { status = done; }));
        return Next::OnChange();
      }));
  env.Start(Controller<Job>(
      "jobs", {}, [client](const Context& ctx, const Job& job) -> absl::StatusOr<Next> {
        KEELSON_RETURN_IF_ERROR(EditStatus(ctx, client, job, [](auto& status) {
          if (!status.conditions().empty()) return;
          status.set_active(1);
          status.set_ready(1);
        }));
        return Next::OnChange();
      }));
}

void CompleteJob(const Env& env, const Job& job) {
  const Api<Job> jobs(env.client(), job.metadata().namespace_());
  REQUIRE_OK(jobs.PatchStatus(env.context(), job.metadata().name(), PatchType::kMerge, Yaml(R"(
    status:
      {active: 0, ready: 0, succeeded: 1, startTime: 2024-01-01T00:00:00Z,
       completionTime: 2024-01-01T00:00:00Z,
       conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}
    )")));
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
  Env env({.manifests = {"deploy"}});
  PlayWorkloadControllers(env);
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

TEST_CASE("a change to a Database's status causes no request") {
  Env env({.resources = {Resource<Database>()}, .manual_clock = true});
  PlayWorkloadControllers(env);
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

TEST_CASE("after a crash, another replica finishes the clean-up once the Lease has run out") {
  Env env({.manifests = {"deploy"}, .manual_clock = true});
  PlayWorkloadControllers(env);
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

  Scenario(admin, [&](const Job& job) {
    const auto pods = Ok(Api<core::v1::Pod>(admin, job.metadata().namespace_())
                             .List(TestContext(), {.labels = "job-name=" + job.metadata().name()}));
    REQUIRE(pods.items.size() == 1);
    auto& runtime = dynamic_cast<node::SimulatedRuntime&>(*nodes.front().runtime);
    REQUIRE_OK(runtime.Exit(KeyOf(pods.items.front().metadata()), "backups", 0));
  }).Run();
}

}  // namespace
}  // namespace keelson::test
