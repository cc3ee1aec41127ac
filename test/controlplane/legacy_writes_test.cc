// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "controlplane/legacy_cluster.h"

namespace keelson::test {
namespace {

// It has a field that no historical version can show, at each level.
Value AddModernPod(const LegacyCluster& api) {
  return api.Create(kV1 + "pods", R"({metadata: {name: a, finalizers: [example.com/keep]},
    spec: {enableServiceLinks: false, containers: [
      {name: c, image: 'i:1', env: [{name: E, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]},
      {name: d, image: 'i:1', stdin: true}]}})");
}

TEST_CASE("a body is read as the version that it names, and answered in the URL's") {
  const LegacyCluster api;
  const std::string nested = "spec: {containers: [{name: c, image: i}]}}";
  CHECK(api.Create(kBeta1 + "pods",
                   "{apiVersion: v1, kind: Pod, metadata: {name: a}, " + nested)["id"] == "a");
  CHECK(api.Create(kBeta2 + "pods", "{APIVersion: v1beta3, metadata: {name: b}, " + nested)["id"] ==
        "b");
  CHECK(api.Create(kBeta3 + "namespaces/shop/pods",
                   FlatPod("c", "apiVersion: v1beta1"))["apiVersion"] == "v1beta3");
  CHECK(api.Create(kV1 + "pods", FlatPod("d", "apiVersion: v1beta2"))["metadata"]["name"] == "d");
  CHECK(api.Create(kBeta1 + "minions", "{kind: Node, id: n1}")["kind"] == "Minion");
  CHECK(api.Create(kBeta3 + "nodes", "{kind: Minion, metadata: {name: n2}}")["kind"] == "Node");

  CHECK(api.Post(kBeta1 + "pods", FlatPod("e", "kind: Service")).code == 400);
  CHECK(api.Post(kBeta1 + "pods", FlatPod("e", "apiVersion: v1beta9")).code == 400);
  CHECK(api.Post("/api/v1/nodes", "{kind: Minion, metadata: {name: n3}}").code == 400);
}

TEST_CASE("a GET and then a PUT change nothing, in every version") {
  const LegacyCluster api;
  const Value stored = AddModernPod(api);
  for (const std::string& url : {kBeta1 + "pods/a" + kInShop, kBeta2 + "pods/a/status" + kInShop,
                                 kBeta3 + "namespaces/shop/pods/a"}) {
    const Value shown = api.Get(url).body;
    CHECK(api.Put(url, shown).body == shown);
    CHECK(api.Get(kV1 + "pods/a").body == stored);
  }
}

TEST_CASE("PUT and the patches change what the view shows, and erase nothing") {
  const LegacyCluster api;
  Value expected = AddModernPod(api);
  const std::string url = kBeta1 + "pods/a" + kInShop;
  const auto expect_image = [&](const Answer& answer, const char* image) {
    INFO(answer.body);
    REQUIRE(answer.code == 200);
    expected.Ensure("spec").Ensure("containers").mutable_array()[1].Ensure("image") = image;
    const Answer now = api.Get(kV1 + "pods/a");
    CHECK(now["spec"] == expected["spec"]);
    CHECK(now["metadata"]["finalizers"] == expected["metadata"]["finalizers"]);
    for (const Value& owner : now["metadata"]["managedFields"].as_array())
      CHECK(owner["apiVersion"] == "v1");
  };

  Value shown = api.Get(url).body;
  Value& manifest = shown.Ensure("desiredState").Ensure("manifest");
  manifest.Ensure("containers").mutable_array()[1].Ensure("image") = "i:2";
  expect_image(api.Put(url, shown), "i:2");
  CHECK(api.Put(url, shown).code == 409);
  shown.mutable_map().Erase("resourceVersion");
  expect_image(api.Put(url, shown), "i:2");

  expect_image(
      api.Send(
          "PATCH", url,
          Yaml("[{op: replace, path: /desiredState/manifest/containers/1/image, value: 'i:3'}]"),
          "application/json-patch+json"),
      "i:3");
  expect_image(api.Send("PATCH", url,
                        Yaml("{desiredstate: {Manifest: {containers: [{name: d, image: 'i:4'}]}}}"),
                        "application/strategic-merge-patch+json"),
               "i:4");
  expect_image(api.MergePatch(url, "{labels: {Labels: x}}"), "i:4");
  CHECK(api.Get(kV1 + "pods/a")["metadata"]["labels"] == Yaml("{Labels: x}"));
  CHECK(api.Send("PATCH", url + "&fieldManager=m", shown, "application/apply-patch+yaml").code ==
        415);
}

TEST_CASE("a pod's status is written through its subresource alone") {
  const LegacyCluster api;
  api.AddPod("a");
  Value shown = api.Get(kBeta2 + "pods/a" + kInShop).body;
  shown.Ensure("currentState").Ensure("status") = "Running";
  CHECK(api.Put(kBeta2 + "pods/a" + kInShop, shown)["currentState"]["status"] == "Waiting");
  shown.Ensure("desiredState").Ensure("host") = "n1";
  CHECK(api.Put(kBeta2 + "pods/a/status" + kInShop, shown)["currentState"]["status"] == "Running");
  CHECK(api.Get(kV1 + "pods/a")["spec"]["nodeName"].is_null());
}

TEST_CASE("a value that a version shows but could not write survives being sent back") {
  const LegacyCluster api;
  api.AddPod("a");
  const Answer stored = api.MergePatch(kV1 + "pods/a/status", "{status: {phase: Odd}}");
  const std::string url = kBeta1 + "pods/a/status" + kInShop;
  CHECK(api.Put(url, api.Get(url).body)["currentState"]["status"] == "Odd");
  CHECK(api.Get(kV1 + "pods/a").body == stored.body);
}

TEST_CASE("a PUT creates only what v1 lets it") {
  const LegacyCluster api;
  CHECK(api.Put(kBeta1 + "endpoints/e", Yaml("{id: e, endpoints: ['10.1.0.4:80']}")).code == 201);
  CHECK(api.Put(kBeta1 + "pods/a", Yaml(FlatPod("a"))).code == 404);
  CHECK(api.Put(kBeta1 + "pods/a", Yaml(FlatPod("b"))).code == 400);
}

TEST_CASE("a value that cannot be converted is refused by name, and changes nothing") {
  const LegacyCluster api;
  const Value stored = api.AddPod("a");
  const Answer invalid =
      api.MergePatch(kBeta1 + "pods/a/status" + kInShop, "{currentState: {status: Odd}}");
  CHECK(invalid.code == 422);
  CHECK(invalid["apiVersion"] == "v1beta1");
  CHECK(invalid["details"]["causes"].as_array().at(0)["field"] == "currentState.status");
  const Answer mistyped =
      api.Put(kBeta1 + "pods/a" + kInShop, Yaml(FlatPod("a", "resourceVersion: x")));
  CHECK(mistyped.code == 400);
  CHECK(mistyped["message"].as_string().find("resourceVersion") != std::string::npos);
  CHECK(api.Get(kV1 + "pods/a").body == stored);
}

TEST_CASE("a binding sets a pod's host once") {
  const LegacyCluster api;
  for (const char* name : {"a", "b"}) api.AddPod(name);
  const std::string bindings = kBeta1 + "bindings" + kInShop;
  const Value done = api.Create(bindings, "{podID: a, id: other, host: n1, annotations: {k: v}}");
  CHECK(done == Yaml("{kind: Status, apiVersion: v1beta1, creationTimestamp: null, status: "
                     "Success, code: 201}"));
  CHECK(api.Get(kV1 + "pods/a")["spec"]["nodeName"] == "n1");
  CHECK(api.Get(kV1 + "pods/a")["metadata"]["annotations"]["k"] == "v");
  CHECK(api.Post(bindings, "{podID: a, host: n2}").code == 409);
  CHECK(api.Post(bindings, "{podID: x, host: n2}")["details"] == Yaml("{id: x, kind: pods}"));
  CHECK(api.Post(bindings, "{podID: b}").code == 422);

  const std::string nested = kBeta3 + "namespaces/shop/pods/b/binding";
  CHECK(api.Post(nested, "{metadata: {name: b}, target: {kind: Pod, name: n2}}").code == 422);
  CHECK(api.Post(nested, "{metadata: {name: b}, target: {kind: Minion, name: n2}}").code == 201);
}

TEST_CASE("a deletion takes the version's options, and has its answer") {
  const LegacyCluster api;
  api.AddPod("a", "nodeName: n1");
  const Answer pod =
      api.Delete(kBeta1 + "pods/a" + kInShop,
                 "{kind: DeleteOptions, apiVersion: v1beta1, graceperiodseconds: 10}");
  CHECK(pod["kind"] == "Pod");
  CHECK(pod["deletionTimestamp"].is_string());
  CHECK(api.Get(kV1 + "pods/a")["metadata"]["deletionGracePeriodSeconds"] == 10);
  CHECK(api.Delete(kBeta1 + "pods/a" + kInShop, "{gracePeriodSeconds: null}").code == 200);

  api.Create(kBeta2 + "services", "{id: s, port: 80}");
  api.Create(kBeta2 + "secrets", "{id: s}");
  for (const std::string plural : {"services", "secrets"}) {
    CHECK(api.Delete(kBeta2 + plural + "/s").body ==
          Yaml("{kind: Status, apiVersion: v1beta2, creationTimestamp: null, status: Success, "
               "code: 200,"
               " details: {id: s, kind: " +
               plural + "}}"));
  }
}

TEST_CASE("an expiry is shown as a deletionTimestamp, and never written back") {
  const auto clock = std::make_shared<ManualClock>(absl::FromUnixSeconds(0) + absl::Hours(24));
  const LegacyCluster api({.server = {.api = {.clock = clock}}});
  const std::string url = kBeta1 + "events/e" + kInShop;
  Value event = api.Create(kBeta1 + "events" + kInShop,
                           "{id: e, involvedObject: {name: a, namespace: shop}}");
  CHECK(event["deletionTimestamp"] == "1970-01-02T01:00:00Z");
  CHECK(api.Get(kBeta3 + "events")["items"].as_array().at(0)["metadata"]["deletionTimestamp"] ==
        event["deletionTimestamp"]);

  clock->Advance(absl::Minutes(10));
  event.Ensure("reason") = "again";
  CHECK(api.Put(url, event)["deletionTimestamp"] == "1970-01-02T01:10:00Z");
  CHECK(api.MergePatch(url, "{reason: more}")["reason"] == "more");
  CHECK(api.Get(kV1 + "events/e")["metadata"]["deletionTimestamp"].is_null());
}

// Takes each generated name just before the write that drew it.
class NameSnatcher final : public Admission {
 public:
  absl::Status Validate(const AdmissionRequest& /*request*/, const Object* object) override {
    if (object == nullptr || object->metadata().generate_name().empty()) return absl::OkStatus();
    ++attempts;
    api->Create(kV1 + "secrets", "{metadata: {name: " + object->metadata().name() + "}}");
    return absl::OkStatus();
  }

  const RestClient* api = nullptr;
  std::atomic<int> attempts = 0;
};

TEST_CASE("names that run out give TryAgainLater, where v1 gives AlreadyExists") {
  const auto snatcher = std::make_shared<NameSnatcher>();
  const LegacyCluster api({.server = {.api = {.admission = {snatcher}}}});
  snatcher->api = &api;
  const Answer old = api.Post(kBeta1 + "secrets" + kInShop, "{generateName: s-}");
  CHECK(snatcher->attempts == 8);
  CHECK(old.code == 500);
  CHECK(old["reason"] == "TryAgainLater");
  CHECK(old["details"] == Yaml("{id: POST, kind: secrets}"));
  CHECK(api.Post(kV1 + "secrets", "{metadata: {generateName: s-}}").code == 409);
  api.Create(kBeta1 + "secrets", "{id: taken}");
  CHECK(api.Post(kBeta1 + "secrets", "{id: taken}")["reason"] == "AlreadyExists");
}

}  // namespace
}  // namespace keelson::test
