// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "resources/aggregation/support.h"

namespace keelson::test {
namespace {

// Answers nothing until its caller gives up.
struct Hanging final : http::Handler {
  http::Response Handle(const Context& ctx, http::Request /*request*/) override {
    asked = true;
    ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
    return {.status = 500};
  }
  std::atomic<bool> asked = false;
};

http::Response NotThere(const Context& /*ctx*/, const http::Request& /*request*/) {
  return {.status = 404};
}

TEST_CASE("discovery lists groups and versions by priority") {
  const FrontCluster front;
  const Cluster& api = front.api;
  api.Create(kApiServices, ApiServiceYaml(AtExt(), "v2", "example.com", 1));
  api.Create(kApiServices, ApiServiceYaml(AtExt(), "v1alpha1", "example.com", 17900));
  api.Create(kApiServices, ApiServiceYaml(AtExt(), "v1", "a.example.com", 5));
  for (const char* name : {"/v2.example.com", "/v1alpha1.example.com", "/v1.a.example.com"}) {
    AwaitReason(api, "ServiceNotFound", std::string(kApiServices) + name);
  }
  const Value::Array groups = api.Get("/apis")["groups"].as_array();
  CHECK(groups.at(0)["name"] == "apiregistration.k8s.io");
  CHECK(groups.at(1)["preferredVersion"]["groupVersion"] == "example.com/v1alpha1");
  CHECK(groups.at(2)["name"] == "apps");
  CHECK(groups.back()["name"] == "a.example.com");
  CHECK(DiscoveredVersions(api) ==
        Yaml("[{version: v1alpha1, freshness: Stale}, {version: v2, freshness: Stale}]"));
}

TEST_CASE("an extension server that goes down is found out at the next check, and comes back") {
  const auto clock = std::make_shared<ManualClock>();
  const FrontCluster front({.server = {.api = {.clock = clock}}});
  front.Aggregate(ScriptedExtension(NotThere));
  CHECK(DiscoveredVersions(front.api).as_array().at(0)["freshness"] == "Current");

  front.services->Unmap({"default", "ext"});
  CHECK(front.api.Get(kThings).code == 503);
  clock->Advance(absl::Seconds(30));
  AwaitReason(front.api, "ServiceNotFound");
  CHECK(front.api.Get(kExampleVersion).body == "service unavailable\n");
  CHECK(DiscoveredVersions(front.api) == Yaml("[{version: v1, freshness: Stale}]"));

  front.services->Map({"default", "ext"}, ScriptedExtension(NotThere));
  AwaitReason(front.api, "Passed");
  CHECK(front.api.Get(kExampleVersion).code == 200);
}

TEST_CASE("an extension server that hangs holds up only its own group, and namespace deletion") {
  const FrontCluster front({.controllers = true});
  const Cluster& api = front.api;
  const auto hanging = std::make_shared<Hanging>();
  front.services->Map({"default", "ext"}, hanging);
  api.Create(kApiServices, ApiServiceYaml(AtExt()));
  AwaitTrue([&] { return hanging->asked.load(); });
  CHECK(api.Get(kThings).code == 503);
  for (const char* path : {"/readyz", "/apis", "/openapi/v2", "/openapi/v3"}) {
    CHECK(api.Get(path).code == 200);
  }

  const std::string shop = "/api/v1/namespaces/shop";
  api.Create("/api/v1/namespaces", "{metadata: {name: shop}}");
  api.Create(
      shop + "/resourcequotas",
      "{metadata: {name: q}, spec: {hard: {count/secrets: 1, count/things.example.com: 1}}}");
  AwaitTrue([&] {
    return api.Get(shop + "/resourcequotas/q")["status"]["used"]["count/secrets"] == "0";
  });

  const auto own = [&](const std::string& name, const std::string& owner) {
    api.Create(shop + "/configmaps", "{metadata: {name: " + name + ", ownerReferences: [{" + owner +
                                         ", name: x, uid: " + name + "}]}}");
  };
  own("kept", "apiVersion: example.com/v1, kind: Thing");
  own("lost", "apiVersion: v1, kind: Secret");
  AwaitTrue([&] { return api.Get(shop + "/configmaps/lost").code == 404; });
  CHECK(api.Get(shop + "/configmaps/kept").code == 200);

  REQUIRE(api.Delete(shop).code == 200);
  AwaitTrue(
      [&] { return ToJson(api.Get(shop)["status"]).find("DiscoveryFailed") != std::string::npos; });
  CHECK(api.Get(shop + "/configmaps/kept").code == 404);
  REQUIRE(api.Delete(kExampleService).code == 200);
  AwaitTrue([&] { return api.Get(shop).code == 404; });
}

TEST_CASE("a malformed description cannot spoil the documents that cover every group") {
  Cluster api;
  const auto given = [](const std::string& yaml) { return std::make_shared<Value>(Yaml(yaml)); };
  const Answer before = api.Get("/openapi/v2");
  REQUIRE_OK(api.server().api()->Register(
      {{.name = {"example.com", "v1"},
        .handler = ScriptedExtension(NotThere),
        .resources = given("{resources: [{name: things, kind: 1, verbs: [2, get]}]}"),
        .openapi_v2 = given(R"(
paths:
  /api/v1/pods: {get: {operationId: stolen}}
  /apis/example.com/v1/things:
    parameters: [{$ref: '#/parameters/p'}, {$ref: '#/parameters/none'}]
    get: {responses: {'200': {schema: {$ref: '#/definitions/Thing'}}}}
    put: 3
parameters: {p: {name: p, in: query, type: string}}
definitions:
  Unused: {type: object}
  io.k8s.api.core.v1.Pod: {type: string}
  Thing:
    x-kubernetes-group-version-kind: [{group: apps, version: v1, kind: Deployment}]
    properties:
      a: {$ref: '#/definitions/none'}
      b: {type: array}
      c: {$ref: '#/definitions/io.k8s.api.core.v1.Pod'}
)")}}));
  const Value thing = DiscoveredVersions(api).as_array().at(0)["resources"].as_array().at(0);
  CHECK(thing["verbs"] == Yaml("[get]"));
  CHECK(thing["responseKind"]["kind"] == "");

  Value after = api.Get("/openapi/v2").body;
  CHECK(after["paths"]["/apis/example.com/v1/things"]["parameters"] ==
        Yaml("[{name: p, in: query, type: string}]"));
  CHECK(after["definitions"]["Thing"] == Yaml(R"({x-kubernetes-group-version-kind: [],
      properties: {a: {}, b: {}, c: {$ref: '#/definitions/io.k8s.api.core.v1.Pod'}}})"));
  after.Ensure("paths").mutable_map().Erase("/apis/example.com/v1/things");
  after.Ensure("definitions").mutable_map().Erase("Thing");
  CHECK((after == before.body));
}

}  // namespace
}  // namespace keelson::test
