// SPDX-License-Identifier: Apache-2.0
#include "controlplane/legacy_cluster.h"

namespace keelson::test {
namespace {

TEST_CASE("the historical versions are served only when asked for") {
  const Cluster api;
  CHECK(api.Get(kBeta1 + "pods").code == 404);
  CHECK(api.Get("/api")["versions"] == Yaml("[v1]"));
}

TEST_CASE("each version has its own URLs and no other's") {
  const LegacyCluster api;
  api.AddPod("a");
  api.Create("/api/v1/nodes", "{metadata: {name: n1}}");
  const std::pair<std::string, int> cases[] = {{kBeta1 + "pods/a?namespace=shop", 200},
                                               {kBeta2 + "pods/a/status?namespace=shop", 200},
                                               {kBeta3 + "namespaces/shop/pods/a", 200},
                                               {kBeta1 + "replicationControllers", 200},
                                               {kBeta3 + "replicationcontrollers", 200},
                                               {kBeta1 + "minions/n1", 200},
                                               {kBeta2 + "nodes/n1?namespace=shop", 200},
                                               {kBeta2 + "minions/n1/status", 200},
                                               {kBeta3 + "nodes/n1", 200},
                                               {kBeta1 + "namespaces/shop", 200},
                                               {kBeta1 + "pods/a", 404},
                                               {kBeta1 + "namespaces/shop/pods/a", 404},
                                               {kBeta3 + "pods/a?namespace=shop", 404},
                                               {kBeta1 + "replicationcontrollers", 404},
                                               {kBeta3 + "replicationControllers", 404},
                                               {kBeta3 + "minions", 404},
                                               {kBeta1 + "configmaps", 404},
                                               {kBeta1 + "pods/a/resize?namespace=shop", 404},
                                               {"/api/v1/minions", 404},
                                               {kBeta1 + "pods/a?namespace=shop/pods", 400},
                                               {kBeta1 + "pods?namespace=..", 400}};
  for (const auto& [url, code] : cases) {
    INFO(url);
    CHECK(api.Get(url).code == code);
  }
  CHECK(api.Get(kBeta1 + "nodes/n1")["kind"] == "Minion");
  CHECK(api.Get(kBeta1 + "nodes/n1")["selfLink"] == "/api/v1beta1/minions/n1");
  CHECK(api.Get(kBeta2 + "nodes")["kind"] == "MinionList");
  CHECK(api.Get(kBeta3 + "nodes")["kind"] == "NodeList");
  CHECK(api.Delete(kBeta1 + "pods" + kInShop).code == 405);
}

TEST_CASE("with no namespace, a flat version writes to default and lists all") {
  const LegacyCluster api;
  api.AddPod("a");
  CHECK(api.Create(kBeta1 + "pods", FlatPod("b"))["namespace"] == "default");
  CHECK(api.Get(kBeta2 + "pods/b").code == 200);
  CHECK(NamesIn(api.Get(kBeta1 + "pods")) == "b a ");
  CHECK(NamesIn(api.Get(kBeta1 + "pods?namespace=")) == "b a ");
  CHECK(NamesIn(api.Get(kBeta1 + "pods" + kInShop)) == "a ");
}

TEST_CASE("a list has its version's envelope, links and no pages") {
  const LegacyCluster api;
  const Value empty = api.Get(kBeta1 + "secrets" + kInShop).body;
  CHECK(empty["items"] == Value::Array());
  api.Create(kV1 + "secrets", "{metadata: {name: a}}");
  const Value last = api.Create(kV1 + "secrets", "{metadata: {name: b}}");
  const std::string version = last["metadata"]["resourceVersion"].as_string();

  Value flat = api.Get(kBeta1 + "secrets?namespace=shop&limit=1&continue=x").body;
  const Value::Array items = flat["items"].as_array();
  flat.mutable_map().Erase("items");
  CHECK(flat == Yaml("{kind: SecretList, apiVersion: v1beta1, creationTimestamp: null,"
                     " selfLink: '/api/v1beta1/secrets?namespace=shop', resourceVersion: " +
                     version + "}"));
  REQUIRE(items.size() == 2);
  CHECK(items[1]["selfLink"] == "/api/v1beta1/secrets/b?namespace=shop");
  CHECK(items[1]["resourceVersion"] == flat["resourceVersion"]);
  CHECK(items[1].Find("kind") == nullptr);

  const Answer nested = api.Get(kBeta3 + "namespaces/shop/secrets?limit=1&pretty=true");
  CHECK(nested["metadata"] == Value::Map{{"resourceVersion", version},
                                         {"selfLink", "/api/v1beta3/namespaces/shop/secrets"}});
  CHECK(nested["items"].as_array().at(1)["metadata"]["selfLink"] ==
        "/api/v1beta3/namespaces/shop/secrets/b");
  CHECK(api.Get(kV1 + "secrets/b").body == last);
}

TEST_CASE("a list too long for one piece arrives whole") {
  const LegacyCluster api;
  for (const std::string name : {"a", "b", "c"}) {
    api.Create(kV1 + "secrets",
               "{metadata: {name: " + name + "}, data: {k: " + std::string(200'000, 'A') + "}}");
  }
  CHECK(NamesIn(api.Get(kBeta2 + "secrets")) == "a b c ");
}

TEST_CASE("selectors have each version's parameters, names and values") {
  const LegacyCluster api;
  api.AddPod("a");
  api.AddPod("b", "nodeName: n1");
  REQUIRE(api.MergePatch(kV1 + "pods/b/status", "{status: {phase: Failed}}").code == 200);
  api.Create(
      kV1 + "events",
      "{metadata: {name: e}, involvedObject: {name: a, namespace: shop}, source: {component: s}}");
  api.Create(kV1 + "replicationcontrollers",
             "{metadata: {name: r}, spec: {template: {metadata: {labels: {a: b}},"
             " spec: {containers: [{name: c, image: i}]}}}}");
  const std::pair<std::string, std::string> cases[] = {
      {kBeta1 + "pods?labels=app%3Db", "b "},
      {kBeta3 + "pods?labelSelector=app%3Db", "b "},
      {kBeta1 + "pods?labelSelector=app%3Db", "a b "},
      {kBeta1 + "pods?fields=DesiredState.Host%3D", "a "},
      {kBeta2 + "pods?fields=DesiredState.Status%3DWaiting", "a "},
      {kBeta2 + "pods?fields=currentState.status!%3DWaiting,ID%3Db", "b "},
      {kBeta1 + "pods?fields=DesiredState.Status%3DTerminated", "b "},
      {kBeta3 + "pods?fieldSelector=spec.host%3Dn1,status.phase%3DFailed", "b "},
      {kBeta1 + "replicationControllers?fields=currentState.replicas%3D0", "r "},
      {kBeta1 + "namespaces?fields=status.phase%3DActive,name%3Dshop", "shop "},
      {kBeta1 + "events?fields=involvedObject.id%3Da,source%3Ds", "e "},
      {kBeta3 + "events?fieldSelector=involvedObject.name%3Db", ""},
      {kBeta1 + "pods?fields=DesiredState.Status%3DPending", "400"},
      {kBeta1 + "pods?fields=metadata.name%3Da", "400"},
      {kBeta1 + "secrets?fields=DesiredState.Host%3D", "400"},
      {kBeta3 + "pods?fieldSelector=spec.nodeName%3Dn1", "400"}};
  for (const auto& [url, names] : cases) {
    INFO(url);
    CHECK(NamesIn(api.Get(url)) == names);
  }
  CHECK(api.Get(kBeta1 + "pods?fields=desiredState.host%3D")["message"] ==
        "field label not supported: desiredState.host");
}

TEST_CASE("a failure is a Status of the caller's version") {
  LegacyCluster api;
  CHECK(api.Get(kBeta1 + "pods/x").body ==
        Yaml(R"({kind: Status, apiVersion: v1beta1, creationTimestamp: null, status: Failure,
                 message: 'pods "x" not found', reason: NotFound, details: {id: x, kind: pods}, code: 404})"));
  CHECK(api.Get(kBeta3 + "namespaces/shop/pods/x").body ==
        Yaml(R"({kind: Status, apiVersion: v1beta3, metadata: {}, status: Failure,
                 message: 'pods "x" not found', reason: NotFound, details: {id: x, kind: pods}, code: 404})"));

  const RestClient anonymous(http::MakeInProcessTransport(api.server().api()));
  const std::pair<Answer, int> cases[] = {
      {anonymous.Send({.target = kBeta2 + "pods", .headers = {{"Authorization", "Bearer no"}}}),
       401},
      {anonymous.Get(kBeta2 + "pods"), 403},
      {anonymous.Get(kBeta2), 403},
      {api.Get(kBeta2 + "nothing"), 404},
      {api.Get(kBeta2 + "pods/%zz"), 400},
      {api.Send({.target = kBeta2 + "pods",
                 .headers = {{"Accept", "application/vnd.kubernetes.protobuf"}}}),
       406},
      {api.Get(kBeta2 + "watch/pods?resourceVersion=x"), 422}};
  for (const auto& [answer, code] : cases) {
    CHECK(answer.code == code);
    CHECK(answer["code"] == code);
    CHECK(answer["apiVersion"] == "v1beta2");
  }
  const http::Response refusal =
      api.server().api()->Refuse({.target = kBeta1 + "pods"}, 429, "busy");
  CHECK(Ok(ParseJson(refusal.body))["apiVersion"] == "v1beta1");
}

TEST_CASE("old clients can find the historical versions, and today's are not told of them") {
  const LegacyCluster api;
  CHECK(api.Get("/api")["versions"] == Yaml("[v1, v1beta3, v1beta2, v1beta1]"));
  CHECK(ToJson(api.Get(kBeta1).body).find("replicationControllers") != std::string::npos);

  const Cluster plain;
  for (const char* path : {"/api", "/openapi/v3"}) {
    const http::Request request{
        .target = path,
        .headers = {{"Accept",
                     "application/"
                     "json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"}}};
    CHECK(api.Send(request).body == plain.Send(request).body);
  }
  CHECK(api.Get("/openapi/v3/api/v1beta1").code == 404);
}

}  // namespace
}  // namespace keelson::test
