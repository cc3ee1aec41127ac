// SPDX-License-Identifier: Apache-2.0
#include "controller/rig.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using testing::Env;

constexpr char kThreePods[] = R"(
  metadata: {name: web}
  spec:
    replicas: 3
    template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
  )";

// Each ConfigMap gets a child with a longer name, up to a length.
Controller<ConfigMap> ChainMaker(const Client& client, std::size_t longest) {
  return {
      "chain",
      {.workers = 2},
      [client, longest](const Context& ctx, const ConfigMap& map) -> absl::StatusOr<Next> {
        if (map.metadata().name().size() >= longest) return Next::OnChange();
        KEELSON_RETURN_IF_ERROR(ApplyOwned<ConfigMap>(ctx, client, map, "metadata: {name: x$name}",
                                                      {{"name", map.metadata().name()}})
                                    .status());
        return Next::OnChange();
      }};
}

template <typename T>
std::size_t CountIn(const Env& env, const std::string& fields = {}) {
  return Ok(Api<T>(env.client(), "default").List(env.context(), {.fields = fields})).items.size();
}

TEST_CASE("Settle waits for a chain of reconciles, and for the garbage collector") {
  Env env({.manual_clock = GENERATE(false, true)});
  env.Start(ChainMaker(env.client(), 10));
  for (int round = 0; round < 20; ++round) {
    env.Create<ConfigMap>("metadata: {name: x}");
    REQUIRE_OK(env.Settle());
    REQUIRE(CountIn<ConfigMap>(env) == 10);
    REQUIRE_OK(Api<ConfigMap>(env.client(), "default").Delete(env.context(), "x"));
    REQUIRE_OK(env.Settle());
    REQUIRE(CountIn<ConfigMap>(env) == 0);
  }
}

TEST_CASE(
    "Settle waits for the built-in controllers and the nodes, which start at their first work") {
  const Env env({.nodes = 2, .manual_clock = GENERATE(false, true)});
  env.Create<core::v1::ReplicationController>(kThreePods);
  REQUIRE_OK(env.Settle());
  CHECK(CountIn<core::v1::Pod>(env, "status.phase=Running") == 3);
}

TEST_CASE("Settle waits for a Manager that the test has made itself") {
  const Env env;
  env.Create<ConfigMap>("metadata: {name: x}");
  Manager manager(env.client());
  manager.Add(ChainMaker(env.client(), 5));
  manager.Start();
  REQUIRE_OK(env.Settle());
  CHECK(CountIn<ConfigMap>(env) == 5);
}

TEST_CASE("on the real clock Settle waits for retries, of reconcilers and of informers") {
  Env env;
  env.traffic().Fail({.verb = "patch"}, InternalError("no"), {.times = 4});
  env.Start(ChainMaker(env.client(), 2));
  REQUIRE_OK(env.Settle());
  env.traffic().Fail({.verb = "watch"}, InternalError("no"), {.times = 2});
  env.traffic().DropWatches();
  env.Create<ConfigMap>("metadata: {name: x}");
  REQUIRE_OK(env.Settle());
  CHECK(CountIn<ConfigMap>(env) == 2);
}

TEST_CASE("a controller that feeds on its own writes never settles, and the error shows them") {
  Env env({.timeout = absl::Seconds(2)});
  const Api<ConfigMap> maps(env.client(), "default");
  env.Start(Controller<ConfigMap>(
      "restless", {}, [maps](const Context& ctx, ConfigMap map) -> absl::StatusOr<Next> {
        (*map.mutable_data())["seen"] = map.metadata().resource_version();
        KEELSON_RETURN_IF_ERROR(maps.Update(ctx, map).status());
        return Next::OnChange();
      }));
  env.Create<ConfigMap>("metadata: {name: x}");
  const absl::Status settled = env.Settle();
  CHECK(absl::IsDeadlineExceeded(settled));
  CHECK_THAT(MessageOf(settled),
             Contains(R"(update "/api/v1/namespaces/default/configmaps/x": 200)"));
}

TEST_CASE("an Env that goes in the midst of its work logs nothing") {
  Journal log;
  for (int round = 0; round < 20; ++round) {
    Env env({.nodes = 1, .logger = LoggerInto(log)});
    const auto set_up = [](Manager& manager) {
      manager.Add(ChainMaker(manager.client(), 200));
      manager.Add(Webhook<core::v1::Pod>{.defaults = [](core::v1::Pod&) {}});
      manager.Add(Controller<ConfigMap>("events", {},
                                        [events = EventRecorder(manager.client(), "c")](
                                            const Context& ctx, const ConfigMap& map) {
                                          events.Normal(ctx, map, "Seen", "it is there");
                                          return Next::OnChange();
                                        }));
    };
    env.Start(set_up, {.manager = {.leader_election = {{.name = "lead"}}}});
    env.Create<ConfigMap>("metadata: {name: x}");
    env.Create<core::v1::ReplicationController>(kThreePods);
    REQUIRE_OK(env.Await<ConfigMap>({"default", std::string(1 + round % 5, 'x')}));
  }
  while (!log.empty()) FAIL_CHECK(log.Take());
}

}  // namespace
}  // namespace keelson::test
