// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/program.h"

#include "controller/rig.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/events.h"
#include "keelson/controller/metadata.h"
#include "keelson/testing/env.h"
#include "keelson/testing/least_role.h"

namespace keelson::test {
namespace {

using core::v1::ConfigMap;
using testing::Env;
using testing::Program;

// Labels each ConfigMap, with an event.
void AddLabeller(Manager& manager) {
  const ObjectApi maps(manager.client(), KindOf<ConfigMap>());
  const EventRecorder events(manager.client(), "labeller");
  manager.Add(Controller<ConfigMap>(
      "labeller", {}, [=](const Context& ctx, const ConfigMap& map) -> absl::StatusOr<Next> {
        if (map.metadata().labels().contains("seen")) return Next::OnChange();
        const auto label = [](ObjectMeta& metadata) {
          (*metadata.mutable_labels())["seen"] = "yes";
        };
        KEELSON_RETURN_IF_ERROR(PatchMetadata(ctx, maps, map, label).status());
        events.Normal(ctx, map, "Labelled", "done");
        return Next::OnChange();
      }));
}

bool IsLabelled(const Env& env, const std::string& name) {
  REQUIRE_OK(env.Settle());
  return Ok(env.Await<ConfigMap>({"default", name})).metadata().labels().contains("seen");
}

std::string HolderOfLead(const Env& env) {
  return Ok(env.Await<coordination::v1::Lease>({"default", "lead"})).spec().holder_identity();
}

// Each role as its namespace and its rules.
Value RulesIn(const std::string& yaml) {
  Value roles = Value::Map();
  for (const Value& role : Ok(ParseYamlDocuments(yaml))) {
    roles.Ensure(role["kind"].as_string() + "/" + role["metadata"]["namespace"].as_string()) =
        role["rules"];
  }
  return roles;
}

TEST_CASE("a killed program keeps its Lease, and a stopped one hands it over") {
  Env env({.manual_clock = true});
  const testing::ProgramOptions options{.manager = {.leader_election = {{.name = "lead"}}}};
  Program& program = env.Start(AddLabeller, options);
  REQUIRE_OK(env.Settle());
  const std::string first = HolderOfLead(env);

  program.Kill();
  env.Create<ConfigMap>("metadata: {name: a}");
  program.Restart();
  CHECK(!IsLabelled(env, "a"));
  CHECK(HolderOfLead(env) == first);
  env.Advance(absl::Seconds(20));
  CHECK(IsLabelled(env, "a"));

  CHECK_OK(program.Stop());
  CHECK(HolderOfLead(env).empty());
}

TEST_CASE("a program's webhooks are in force at once, and fail while it is down") {
  Env env;
  Program& program = env.Start([](Manager& manager) {
    manager.Add(
        Webhook<ConfigMap>{.defaults = [](ConfigMap& map) { (*map.mutable_data())["a"] = "b"; }});
  });
  CHECK(env.Create<ConfigMap>("metadata: {name: a}").data().contains("a"));
  program.Kill();
  CHECK_THROWS_WITH(env.Create<ConfigMap>("metadata: {name: b}"),
                    Contains("failed calling webhook"));
  program.Restart();
  CHECK(env.Create<ConfigMap>("metadata: {name: b}").data().contains("a"));
}

TEST_CASE("Settle says why a program's Manager has stopped") {
  Env env;
  env.Start([](Manager& manager) { manager.Add(Webhook<ConfigMap>()); });
  CHECK_THAT(MessageOf(env.Settle()), Contains("a Manager has stopped: the webhook of configmaps"));
}

TEST_CASE("a program works under its least Role, and not without") {
  const ObjectKey account{"kube-public", "labeller"};
  testing::ProgramOptions options{.user = ServiceAccountUser(account),
                                  .manager = {.leader_election = {{.name = "lead"}}}};
  std::string role;
  {
    Env env;
    testing::ProgramOptions mighty = options;
    mighty.user.groups.emplace_back(kMastersGroup);
    env.Start(AddLabeller, mighty);
    env.Create<ConfigMap>("metadata: {name: a}");
    REQUIRE(IsLabelled(env, "a"));
    const auto requests = env.traffic().Requests({.user = options.user.name});
    CHECK(RulesIn(testing::LeastRole({.name = "l"}, requests)) == Ok(ParseYaml(R"(
      ClusterRole/:
      - {apiGroups: [""], resources: [events], verbs: [create, patch]}
      - {apiGroups: [""], resources: [configmaps], verbs: [get, list, patch, watch]}
      Role/kube-public:
      - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, get, update]}
      )")));
    role = testing::LeastRole({.name = "l", .account = account}, requests);
  }
  Env env({.manual_clock = true});
  env.Create<ConfigMap>("metadata: {name: a}");
  options.manager.informers = {For<ConfigMap>({.refusal_timeout = absl::ZeroDuration()})};
  Program& program = env.Start(AddLabeller, options);
  CHECK(IsForbidden(env.Settle()));
  env.Apply(role);
  program.Restart();
  CHECK(IsLabelled(env, "a"));
}

TEST_CASE("requests within a namespace need only a Role there, and discovery needs none") {
  const Env env;
  const Api<ConfigMap> maps(env.client(), "default");
  REQUIRE_OK(maps.Apply(env.context(), New<ConfigMap>("a")));
  REQUIRE_OK(maps.In("kube-public").List(env.context()));
  for (const char* path : {"/apis", "/version", "/metrics"}) {
    REQUIRE_OK(RequestBuilder(env.client(), "GET").AbsPath(path).Do(env.context()));
  }
  CHECK(RulesIn(testing::LeastRole({.name = "l"}, env.traffic().Requests())) == Ok(ParseYaml(R"(
    ClusterRole/: [{nonResourceURLs: [/metrics], verbs: [get]}]
    Role/default: [{apiGroups: [""], resources: [configmaps], verbs: [create, patch]}]
    Role/kube-public: [{apiGroups: [""], resources: [configmaps], verbs: [list]}]
    )")));
}

}  // namespace
}  // namespace keelson::test
