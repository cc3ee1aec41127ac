// SPDX-License-Identifier: Apache-2.0
#include <thread>

#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kFlows = "/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas";
const std::string kPriorities = "/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations";

// A schema, and the level of the same name that it refers to.
std::string Flow(const std::string& name) {
  return "{metadata: {name: " + name + "}, spec: {priorityLevelConfiguration: {name: " + name +
         "}}}";
}
std::string Priority(const std::string& name) {
  return "{metadata: {name: " + name +
         "}, spec: {type: Limited, limited: {limitResponse: {type: Reject}}}}";
}

Value Dangling(const Cluster& cluster, const std::string& name) {
  return cluster.TableRow(kFlows + "/" + name)["MissingPL"];
}

TEST_CASE("a schema is marked as dangling for just as long as its level is missing") {
  const Cluster cluster;
  CHECK(cluster.Create(kFlows, Flow("a"))["status"] == Yaml("{}"));
  const Answer marked = cluster.Get(kFlows + "/a");
  CHECK(marked["status"]["conditions"].as_array().at(0)["reason"] == "NotFound");
  CHECK(marked["metadata"]["generation"] == 1);
  CHECK(marked["metadata"]["managedFields"].as_array().at(0)["manager"] ==
        "api-priority-and-fairness-config-consumer-v1");

  cluster.Create(kPriorities + "?dryRun=All", Priority("a"));
  CHECK(Dangling(cluster, "a") == "True");
  cluster.Create(kPriorities, Priority("a"));
  CHECK(Dangling(cluster, "a") == "False");
  REQUIRE(cluster.Delete(kPriorities + "/a").code == 200);
  CHECK(Dangling(cluster, "a") == "True");
  REQUIRE(cluster.MergePatch(kFlows + "/a", "spec: {priorityLevelConfiguration: {name: system}}")
              .code == 200);
  CHECK(Dangling(cluster, "a") == "False");
}

TEST_CASE("a write that removes the mark is put right, and keeps its own conditions") {
  const Cluster cluster;
  REQUIRE(
      cluster.MergePatch(kFlows + "/probes/status", "status: {conditions: [{type: Mine}]}").code ==
      200);
  CHECK(Dangling(cluster, "probes") == "False");
  CHECK(cluster.Get(kFlows + "/probes")["status"]["conditions"].as_array().at(0)["type"] == "Mine");
}

TEST_CASE("the marks end up right when two servers change schemas and levels at once") {
  const auto storage = MakeMemoryStorage();
  const Cluster first({.server = {.storage = storage}});
  Cluster second({.server = {.storage = storage}});
  constexpr int kCount = 12;
  const auto name = [](int number) { return "n" + std::to_string(number); };
  // The requests are made ahead, as only this thread may assert.
  std::vector<http::Request> requests;
  for (int i = 0; i < kCount; i += 2) {
    requests.push_back({.method = "POST",
                        .target = kPriorities,
                        .headers = {{"Content-Type", "application/json"}},
                        .body = ToJson(Yaml(Priority(name(i))))});
  }
  {
    const std::jthread levels([&, transport = second.server().Connect()] {
      for (const http::Request& request : requests)
        transport->Send(TestContext(), request).IgnoreError();
    });
    for (int i = 0; i < kCount; ++i) first.Create(kFlows, Flow(name(i)));
  }
  for (int i = 0; i < kCount; ++i)
    CHECK(Dangling(first, name(i)) == (i % 2 == 0 ? "False" : "True"));
}

TEST_CASE("a start brings back deleted defaults, keeps edited ones, and rewrites nothing else") {
  const auto storage = MakeMemoryStorage();
  const Cluster first({.server = {.storage = storage}});
  REQUIRE(first.Delete(kPriorities + "/system").code == 200);
  const Answer edited = first.MergePatch(kFlows + "/probes", "spec: {matchingPrecedence: 3}");
  REQUIRE(Dangling(first, "system-nodes") == "True");

  const Cluster second({.server = {.storage = storage}});

  CHECK(Dangling(second, "system-nodes") == "False");
  CHECK(second.Get(kFlows + "/probes").body == edited.body);
}

TEST_CASE("a schema that was stored unchecked is marked at the start, and can be deleted") {
  const auto storage = MakeMemoryStorage();
  const Value stored = Yaml(R"({apiVersion: flowcontrol.apiserver.k8s.io/v1, kind: FlowSchema,
      metadata: {name: a, uid: a, finalizers: [a/b]}, spec: {matchingPrecedence: -1}})");
  Ok(storage->Put({}, "/registry/flowschemas/a", ToJson(stored), {}));
  const Cluster cluster({.server = {.storage = storage}});

  CHECK(Dangling(cluster, "a") == "True");
  REQUIRE(cluster.Delete(kFlows + "/a").code == 200);
  CHECK(cluster.MergePatch(kFlows + "/a", "metadata: {finalizers: null}").code == 200);
  CHECK(cluster.Get(kFlows + "/a").code == 404);
}

}  // namespace
}  // namespace keelson::test
