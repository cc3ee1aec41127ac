// SPDX-License-Identifier: Apache-2.0
#include <latch>
#include <thread>

#include "admission/webhooks/hooks.h"
#include "keelson/webhook/caller.h"
#include "support/wake_signal.h"

namespace keelson::test {
namespace {

using test::Contains;

// For other threads than the test's, which may assert nothing. Gives the answer's body.
Value SendPlainly(http::Transport& transport, const std::string& method, const std::string& path,
                  const std::string& json) {
  const char* type = method == "PATCH" ? "application/merge-patch+json" : "application/json";
  const auto reply = transport.Send(TestContext(), {method, path, {{"Content-Type", type}}, json});
  return ParseJson(reply.value()->ReadAll(TestContext()).value()).value();
}

TEST_CASE("validating webhooks are called together, and the first in order decides") {
  const HookedCluster cluster;
  std::latch arrived(3);
  Value::Array webhooks;
  for (const std::string name : {"a", "b", "c"}) {
    cluster.Serve(name, [&arrived, name](const Context&, const Value&) -> Value {
      arrived.arrive_and_wait();
      return Value::Map{{"allowed", name == "a"}};
    });
    webhooks.push_back(WebhookFor(name, "configmaps"));
  }
  Configure(cluster, kValidating, webhooks);
  CHECK_THAT(MessageIn(cluster.Post(kMaps, kMap)), Contains("b.example.com"));
}

TEST_CASE("a namespace whose content waits for a webhook keeps no other from going") {
  Signal waiting;
  std::latch released(1);
  HookedCluster cluster({.controllers = true});
  cluster.Serve("a", [&](const Context&, const Value& request) -> Value {
    if (request["namespace"] == "stuck" && request["operation"] == "DELETE") {
      waiting.Raise();
      released.wait();
    }
    return Value::Map();
  });
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps")});
  for (const std::string name : {"stuck", "free"}) {
    cluster.Create("/api/v1/namespaces", "{metadata: {name: " + name + "}}");
    cluster.Create("/api/v1/namespaces/" + name + "/configmaps", kMap);
  }
  const auto events = Ok(cluster.server().Connect()->Send(
      TestContext(), {.target = "/api/v1/namespaces?watch=true&fieldSelector=metadata.name=free"}));

  cluster.Delete("/api/v1/namespaces/stuck");
  CHECK_OK(waiting.Await(TestContext()));
  cluster.Delete("/api/v1/namespaces/free");
  std::string seen;
  while (seen.find("DELETED") == std::string::npos &&
         events->Read(TestContext(), seen).value_or(false)) {
  }
  CHECK(cluster.Get("/api/v1/namespaces/free").code == 404);
  released.count_down();
}

TEST_CASE("a write that waits for a webhook holds up no other, not even to the same object") {
  const std::string collection = GENERATE(kMutating, kValidating);
  HookedCluster cluster;
  cluster.Create(kMaps, kMap);
  Signal waiting;
  std::latch released(1);
  cluster.Serve("a", [&](const Context&, const Value& request) -> Value {
    if (request["options"]["fieldManager"] == "slow") {
      waiting.Raise();
      released.wait();
    }
    return Value::Map();
  });
  Configure(cluster, collection, {WebhookFor("a", "configmaps")});
  std::jthread slow([transport = cluster.server().Connect()] {
    SendPlainly(*transport, "PATCH", kMaps + "/a?fieldManager=slow", R"({"data":{"slow":"1"}})");
  });
  CHECK_OK(waiting.Await(TestContext()));
  CHECK(cluster.MergePatch(kMaps + "/a", "{data: {quick: '1'}}").code == 200);
  CHECK(cluster.MergePatch(collection + "/hooks", "{metadata: {labels: {a: b}}}").code == 200);
  released.count_down();
  slow.join();
  CHECK(cluster.Get(kMaps + "/a")["data"] == Yaml("{k: v, quick: '1', slow: '1'}"));
}

TEST_CASE("a request that ends while a webhook waits is not let through by Ignore") {
  const HookedCluster cluster;
  cluster.Serve("a", [](const Context& ctx, const Value&) -> Value {
    ctx.Sleep(absl::Hours(1)).IgnoreError();
    return Value::Map();
  });
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps", "{failurePolicy: Ignore}")});
  CHECK(cluster.Post(kMaps + "?timeout=20ms", kMap).code == 504);
  CHECK(cluster.Get(kMaps + "/a").code == 404);
}

TEST_CASE("a webhook whose own requests lead back to it ends at the limit of nesting") {
  HookedCluster cluster;
  cluster.Serve("idle");
  const auto hook = cluster.Serve(
      "a", [transport = cluster.server().Connect()](const Context&, const Value&) -> Value {
        const Value answer =
            SendPlainly(*transport, "POST", kMaps, R"({"metadata":{"generateName":"a"}})");
        return Value::Map{{"allowed", answer["kind"] != "Status"}, {"status", answer}};
      });
  // With two, either may be called on another thread than the request's.
  Configure(
      cluster, kValidating,
      {WebhookFor("idle", "configmaps", "{failurePolicy: Ignore}"), WebhookFor("a", "configmaps")});
  CHECK_THAT(MessageIn(cluster.Post(kMaps, kMap)), Contains("nested to the limit of 8"));
  CHECK(std::ssize(hook->Take()) == webhook::Caller::kMaxNesting);
  CHECK(cluster.Get(kMaps)["items"].as_array().empty());
}

TEST_CASE("a webhook that changes the object under review ends at the limit of attempts") {
  HookedCluster cluster;
  cluster.Create(kMaps, kMap);
  cluster.Serve("a",
                [transport = cluster.server().Connect()](const Context&, const Value& request) {
                  if (request["operation"] == "DELETE") {
                    SendPlainly(*transport, "PATCH", kMaps + "/a",
                                ToJson(Value::Map{{"data", Value::Map{{"k", request["uid"]}}}}));
                  }
                  return Value(Value::Map());
                });
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps")});
  const Answer answer = cluster.Delete(kMaps + "/a");
  CHECK(answer.code == 409);
  CHECK_THAT(MessageIn(answer), Contains("500 attempts") && Contains("a.example.com"));
}

TEST_CASE("a reply beyond the limit fails the call") {
  const HookedCluster cluster;
  cluster.Serve("a", [](const Context&, const Value&) -> Value {
    return Value::Map{{"padding", std::string(webhook::CallLimits().max_reply_bytes, 'x')}};
  });
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps")});
  CHECK_THAT(MessageIn(cluster.Post(kMaps, kMap)), Contains("limit of 8388608 bytes"));
}

}  // namespace
}  // namespace keelson::test
