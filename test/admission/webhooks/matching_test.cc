// SPDX-License-Identifier: Apache-2.0
#include "admission/webhooks/hooks.h"

namespace keelson::test {
namespace {

using test::Contains;

TEST_CASE("both sorts of webhook see each write, with its options and its old object") {
  const std::string collection = GENERATE(kMutating, kValidating);
  const HookedCluster cluster;
  const auto hook = cluster.Serve("a");
  Configure(cluster, collection, {WebhookFor("a", "configmaps")});
  cluster.Create(kMaps + "?fieldManager=me", kMap);
  CHECK(cluster.MergePatch(kMaps + "/a?dryRun=All", "{data: {k: w}}").code == 200);
  CHECK(cluster.Delete(kMaps + "?gracePeriodSeconds=3").code == 200);

  const std::vector<Value> seen = hook->Take();
  REQUIRE(seen.size() == 3);
  CHECK(seen[0]["options"] ==
        Yaml("{apiVersion: meta.k8s.io/v1, kind: CreateOptions, fieldManager: me}"));
  CHECK(seen[0]["userInfo"]["username"] == "admin");
  CHECK(seen[1]["operation"] == "UPDATE");
  CHECK(seen[1]["dryRun"] == true);
  CHECK(seen[1]["object"]["data"]["k"] == "w");
  CHECK(seen[1]["oldObject"]["data"]["k"] == "v");
  CHECK(seen[2]["operation"] == "DELETE");
  CHECK(seen[2]["options"]["gracePeriodSeconds"] == 3);
  CHECK(seen[2]["object"].is_null());
  CHECK(seen[2]["oldObject"]["metadata"]["name"] == "a");
}

TEST_CASE("a deletion is reviewed with the grace period that it gets, unless it changes nothing") {
  const HookedCluster cluster;
  cluster.Create(
      kPods, "{metadata: {name: p}, spec: {nodeName: node, containers: [{name: c, image: i}]}}");
  const auto hook = cluster.Serve("a");
  Configure(cluster, kValidating, {WebhookFor("a", "pods")});
  CHECK(cluster.Delete(kPods + "/p").code == 200);
  CHECK(hook->Take().at(0)["options"]["gracePeriodSeconds"] == 30);
  CHECK(cluster.Delete(kPods + "/p").code == 200);
  CHECK(hook->Take().empty());
}

TEST_CASE("a webhook sees an object as it is served, with the kinds of those nested in it") {
  const HookedCluster cluster;
  const auto hook = cluster.Serve("a");
  Configure(cluster, kValidating, {WebhookFor("a", "statefulsets")});
  const Value created = cluster.Create("/apis/apps/v1/namespaces/default/statefulsets", R"yaml(
    metadata: {name: s}
    spec:
      selector: {matchLabels: {a: b}}
      template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
      volumeClaimTemplates:
      - metadata: {name: v}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  )yaml");
  CHECK(hook->Take().at(0)["object"]["spec"] == created["spec"]);
}

TEST_CASE("a subresource is reviewed as its own kind, and only by rules that name it") {
  const HookedCluster cluster;
  cluster.Create(kPods, kPod);
  const auto plain = cluster.Serve("plain");
  const auto all = cluster.Serve("all");
  Configure(cluster, kValidating, {WebhookFor("plain", "'*'"), WebhookFor("all", "pods/*")});
  cluster.MergePatch(kPods + "/p/status", "{status: {message: m}}");
  cluster.Post(kPods + "/p/binding", "{metadata: {name: p}, target: {name: node}}");
  cluster.Post(kPods + "/p/eviction", "{metadata: {name: p}}");

  CHECK(plain->Take().empty());
  std::vector<std::string> seen;
  for (const Value& request : all->Take()) {
    seen.push_back(request["subResource"].as_string() + " " + request["kind"]["kind"].as_string());
  }
  CHECK(seen == std::vector<std::string>{"status Pod", "binding Binding", "eviction Eviction"});
}

TEST_CASE("a connection is reviewed before its backend is looked for, with the path as patched") {
  const HookedCluster cluster;
  cluster.Serve("m", Patching("[{op: add, path: /path, value: /other}]"));
  const auto judge = cluster.Serve("v", Answering("{allowed: false, status: {code: 403}}"));
  Configure(cluster, kMutating, {WebhookFor("m", "pods/proxy")});
  Configure(cluster, kValidating, {WebhookFor("v", "pods/proxy")});
  CHECK(cluster.Get(kPods + "/none:80/proxy/asked").code == 403);
  const Value seen = judge->Take().at(0);
  CHECK(seen["operation"] == "CONNECT");
  CHECK(seen["name"] == "none:80");
  CHECK(seen["object"] == Yaml("{apiVersion: v1, kind: PodProxyOptions, path: /other}"));
}

TEST_CASE("a webhook for an equivalent resource sees and patches the object in its own version") {
  const HookedCluster cluster;
  const std::string rules =
      "rules: [{operations: ['*'], apiGroups: [events.k8s.io], apiVersions: [v1], resources: "
      "[events]}]";
  const auto hook = cluster.Serve("a", Patching("[{op: add, path: /note, value: patched}]"));
  const auto exact = cluster.Serve("exact");
  Configure(cluster, kMutating,
            {WebhookFor("a", "", "{" + rules + "}"),
             WebhookFor("exact", "", "{matchPolicy: Exact, " + rules + "}")});
  const Value event =
      cluster.Create("/api/v1/namespaces/default/events",
                     "{metadata: {name: e}, involvedObject: {namespace: default}, message: m}");
  CHECK(event["message"] == "patched");
  const Value seen = hook->Take().at(0);
  CHECK(seen["object"]["note"] == "m");
  CHECK(seen["resource"]["group"] == "events.k8s.io");
  CHECK(seen["requestResource"]["group"] == "");
  CHECK(exact->Take().empty());
}

TEST_CASE("selectors go by the namespace's labels, and by the new object's or the old one's") {
  const HookedCluster cluster;
  const auto by_namespace = cluster.Serve("namespaces");
  const auto by_object = cluster.Serve("objects");
  Configure(cluster, kValidating,
            {WebhookFor("namespaces", "'*'", "{namespaceSelector: {matchLabels: {a: b}}}"),
             WebhookFor("objects", "configmaps", "{objectSelector: {matchLabels: {a: b}}}")});
  cluster.Create(kMaps, kMap);
  CHECK(by_namespace->Take().empty());
  CHECK(by_object->Take().empty());

  cluster.MergePatch("/api/v1/namespaces/default", "{metadata: {labels: {a: b}}}");
  cluster.MergePatch(kMaps + "/a", "{metadata: {labels: {a: b}}}");
  cluster.MergePatch(kMaps + "/a", "{metadata: {labels: null}}");
  cluster.Delete(kMaps + "/a");
  CHECK(by_namespace->Take().size() == 4);
  CHECK(by_object->Take().size() == 2);
}

TEST_CASE("match conditions choose the requests, and a false one outweighs one that fails") {
  const HookedCluster cluster;
  const auto hook = cluster.Serve("a");
  Configure(cluster, kValidating, {WebhookFor("a", "configmaps", R"yaml(
    matchConditions:
    - {name: data, expression: "object.data.k == 'v'"}
    - {name: name, expression: "request.name != 'skipped'"}
    - {name: right, expression: "authorizer.requestResource.check('create').allowed()"}
  )yaml")});
  cluster.Create(kMaps, "{metadata: {name: skipped}}");
  CHECK(hook->Take().empty());
  cluster.Create(kMaps, kMap);
  CHECK(hook->Take().size() == 1);
  const Answer failed = cluster.Post(kMaps, "{metadata: {name: empty}}");
  CHECK(failed.code == 403);
  CHECK_THAT(MessageIn(failed), Contains("no such key: data") && Contains("a.example.com"));
}

TEST_CASE("a webhook that refuses everything cannot keep its configuration from being deleted") {
  const HookedCluster cluster;
  cluster.Serve("a", Answering("{allowed: false}"));
  Configure(cluster, kValidating, {WebhookFor("a", "'*/*'")});
  CHECK(cluster.Post(kMaps, kMap).code == 400);
  CHECK(cluster.Delete(kValidating + "/hooks").code == 200);
  CHECK(cluster.Post(kMaps, kMap).code == 201);
}

}  // namespace
}  // namespace keelson::test
