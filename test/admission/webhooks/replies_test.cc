// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "admission/webhooks/hooks.h"

namespace keelson::test {
namespace {

using test::Contains;

TEST_CASE("a denial keeps its code, words and warnings, and stores nothing") {
  const HookedCluster cluster;
  cluster.Serve("a",
                Answering("{allowed: false, status: {code: 422, message: nope}, warnings: [w]}"));
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps", "{failurePolicy: Ignore}")});
  const Answer answer = cluster.Post(kMaps, kMap);
  CHECK(answer.code == 422);
  CHECK(MessageIn(answer) == R"(admission webhook "a.example.com" denied the request: nope)");
  CHECK(answer.warnings.size() == 1);
  CHECK(cluster.Get(kMaps + "/a").code == 404);
}

TEST_CASE("a denial that calls itself a success is still a denial") {
  const HookedCluster cluster;
  cluster.Serve("a", Answering("{allowed: false, status: {status: Success, code: 200}}"));
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps")});
  CHECK(cluster.Post(kMaps, kMap).code == 400);
}

TEST_CASE("an improper reply refuses under Fail, and is passed over under Ignore") {
  const std::string reply =
      GENERATE("{uid: other}", "{patch: W10=}", "{patchType: JSONPatch}", "{allowed: 3}",
               "{patchType: JSONPatch, patch: e30=}", "{patchType: Merge, patch: W3t9XQ==}");
  INFO(reply);
  const HookedCluster cluster;
  cluster.Serve("a", Answering(reply));
  cluster.Serve("b", Answering(reply));
  Configure(cluster, kMutating,
            {WebhookFor("a", "configmaps"), WebhookFor("b", "pods", "{failurePolicy: Ignore}")});
  const Answer refused = cluster.Post(kMaps, kMap);
  CHECK(refused.code == 500);
  CHECK_THAT(MessageIn(refused), Contains(R"(failed calling webhook "a.example.com")"));
  CHECK(cluster.Post(kPods, kPod).code == 201);
}

TEST_CASE("a v1beta1 reply need not name its request") {
  const HookedCluster cluster;
  cluster.Serve("a", Answering("{uid: null}"));
  Configure(cluster, kValidating,
            {WebhookFor("a", "configmaps", "{admissionReviewVersions: [v9, v1beta1, v1]}")});
  CHECK(cluster.Post(kMaps, kMap).code == 201);
}

TEST_CASE("a patch that does not apply or fit refuses the write under any failure policy") {
  const auto [patch, code] = GENERATE(
      table<std::string, int>({{"[{op: remove, path: /x/y}]", 500},
                               {"[{op: add, path: /data/k, value: 3}]", 500},
                               {"[{op: add, path: /kind, value: Secret}]", 500},
                               {"[{op: add, path: /metadata/namespace, value: kube-system}]", 400},
                               {"[{op: add, path: /data/a b, value: v}]", 422}}));
  const HookedCluster cluster;
  cluster.Serve("a", Patching(patch));
  Configure(cluster, kMutating, {WebhookFor("a", "configmaps", "{failurePolicy: Ignore}")});
  CHECK(cluster.Post(kMaps, kMap).code == code);
}

TEST_CASE("managed fields that a patch has mangled are put back, with a warning") {
  const HookedCluster cluster;
  cluster.Serve("a", Patching("[{op: add, path: /metadata/managedFields/0/operation, value: x}]"));
  Configure(cluster, kMutating, {WebhookFor("a", "configmaps")});
  const Answer answer = cluster.Post(kMaps, kMap);
  CHECK(answer["metadata"]["managedFields"].as_array().at(0)["operation"] == "Update");
  CHECK_THAT(answer.warnings.at(0), Contains("managedFields"));
}

TEST_CASE("a patch is defaulted and seen by earlier plugins and webhooks, and by later ones once") {
  struct Counting final : Admission {
    absl::Status Mutate(const AdmissionRequest& request, Object& /*object*/) override {
      calls += request.resource.resource == "pods" ? 1 : 0;
      return absl::OkStatus();
    }
    std::atomic<int> calls = 0;
  };
  const auto own = std::make_shared<Counting>();
  const HookedCluster cluster({.server = {.api = {.admission = {own}}}});
  cluster.Create("/api/v1/namespaces/default/limitranges",
                 "{metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}");
  const auto once = cluster.Serve("once");
  const auto again = cluster.Serve("again");
  cluster.Serve("side",
                Patching("[{op: add, path: /spec/containers/-, value: {name: s, image: i}}]"));
  Configure(cluster, kMutating, {WebhookFor("side", "pods")}, "second");
  Configure(
      cluster, kMutating,
      {WebhookFor("once", "pods"), WebhookFor("again", "pods", "{reinvocationPolicy: IfNeeded}")},
      "first");

  const Value spec = cluster.Create(kPods, kPod)["spec"];
  REQUIRE(spec["containers"].as_array().size() == 2);
  const Value& side = spec["containers"].as_array()[1];
  CHECK(side["terminationMessagePolicy"] == "File");
  CHECK(side["resources"]["limits"]["cpu"] == "1");
  CHECK(spec["tolerations"].as_array().size() == 2);
  CHECK(once->Take().size() == 1);
  const std::vector<Value> seen = again->Take();
  REQUIRE(seen.size() == 2);
  CHECK(seen[1]["object"]["spec"]["containers"] == spec["containers"]);
  CHECK(own->calls == 1);
}

TEST_CASE("a webhook is not called again for a later patch that changes nothing") {
  const HookedCluster cluster;
  const auto first = cluster.Serve("a", Patching("[{op: add, path: /data/a, value: v}]"));
  cluster.Serve("b", Patching("[{op: add, path: /unknown, value: v}]"));
  Configure(cluster, kMutating,
            {WebhookFor("a", "configmaps", "{reinvocationPolicy: IfNeeded}"),
             WebhookFor("b", "configmaps")});
  cluster.Create(kMaps, kMap);
  CHECK(first->Take().size() == 1);
}

}  // namespace
}  // namespace keelson::test
