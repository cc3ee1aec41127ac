// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <random>

#include "absl/strings/escaping.h"
#include "custom-webhooks/support.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/patch/patch.h"
#include "keelson/runtime/diff.h"

namespace keelson::test {
namespace {

Value PatchOf(const ObjectWebhook& webhook, const Value& object) {
  const std::string path = webhook.kind.plural == "pods" ? "/mutate--v1-pod" : kMutatePools;
  const Value response = ResponseOf(webhook, path, ReviewOf(object));
  REQUIRE(response["status"] == Value());
  if (response["patch"].is_null()) return Value::Array();
  std::string patch;
  REQUIRE(absl::Base64Unescape(response["patch"].as_string(), &patch));
  return Ok(ParseJson(patch));
}

Value SpecAfter(const std::function<void(Pool::Spec&)>& edit, const Value& object) {
  const Webhook<Pool> webhook{.defaults = [&](Pool& pool) { edit(*pool.mutable_spec()); }};
  return Ok(JsonPatch(object, PatchOf(webhook, object)))["spec"];
}

TEST_CASE("a patch names only what the hook changed") {
  using core::v1::Pod;
  const Value pod = JsonOf<Pod>(R"(
    metadata: {name: p, creationTimestamp: null, labels: {}}
    spec:
      future: {a: 1}
      hostNetwork: false
      nodeName: ""
      tolerations: []
      volumes: [{name: v, emptyDir: {future: 1}, futureSource: {}}]
      containers:
      - {name: a, future: 1, resources: {limits: {cpu: 1000m, memory: 1024Mi}, future: 2}}
      - {name: b, stdin: false, resources: {}}
      - {name: c})");
  const auto patch = [&](const std::function<void(Pod&)>& edit) {
    return PatchOf(Webhook<Pod>{.defaults = edit}, pod);
  };
  const auto container = [](Pod& p, int i) { return p.mutable_spec()->mutable_containers(i); };

  CHECK(patch([](Pod&) {}) == Tree("[]"));
  CHECK(patch([&](Pod& p) { container(p, 2)->mutable_resources(); }) == Tree("[]"));
  CHECK(patch([&](Pod& p) { container(p, 1)->set_image("i"); }) ==
        Tree("[{op: add, path: /spec/containers/1/image, value: i}]"));
  CHECK(patch([](Pod& p) { (*p.mutable_metadata()->mutable_labels())["a.b/c~"] = "d"; }) ==
        Tree("[{op: add, path: /metadata/labels/a.b~1c~0, value: d}]"));
  CHECK(patch([&](Pod& p) {
          container(p, 0)->mutable_resources()->mutable_limits()->erase("memory");
        }) == Tree("[{op: remove, path: /spec/containers/0/resources/limits/memory}]"));
  CHECK(patch([&](Pod& p) { container(p, 0)->mutable_resources()->clear_limits(); }) ==
        Tree("[{op: remove, path: /spec/containers/0/resources/limits}]"));
  CHECK(patch([](Pod& p) { p.mutable_spec()->mutable_volumes(0)->set_name("w"); }) ==
        Tree("[{op: replace, path: /spec/volumes/0/name, value: w}]"));
  CHECK(patch([](Pod& p) { p.mutable_spec()->mutable_containers()->DeleteSubrange(0, 1); }) ==
        Tree("[{op: remove, path: /spec/containers/0}]"));
  CHECK(patch([](Pod& p) {
          auto& all = *p.mutable_spec()->mutable_containers();
          all.Add()->set_name("first");
          std::rotate(all.begin(), all.end() - 1, all.end());
        }) == Tree("[{op: add, path: /spec/containers/0, value: {name: first}}]"));
}

TEST_CASE("unknown fields stay with their items, whatever a hook does to a list with no keys") {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    // The items look alike, so only their unknown `id` tells them apart.
    Value object = JsonOf<Pool>("{spec: {}}");
    Value::Array& spares = object.Ensure("spec").Ensure("spares").mutable_array();
    for (int id = 0; id < 5; ++id) {
      spares.emplace_back(Value::Map{{"weight", random() % 2}});
      if (random() % 4 != 0) spares.back().Ensure("id") = id;
    }
    Value::Array expected = spares;
    const auto edit = [&](Pool::Spec& spec) {
      for (int step = 0; step < 3; ++step) {
        const std::size_t a = random() % expected.size();
        const std::size_t b = random() % expected.size();
        auto& items = *spec.mutable_spares();
        const auto action = random() % 4;
        if (action == 0) {
          std::swap(items[static_cast<int>(a)], items[static_cast<int>(b)]);
          std::swap(expected[a], expected[b]);
        } else if (action == 1) {
          items.erase(items.begin() + static_cast<int>(a));
          expected.erase(expected.begin() + static_cast<int>(a));
        } else if (action == 2) {
          items[static_cast<int>(a)].set_weight(9);
          expected[a].Ensure("weight") = 9;
        } else {
          items.Add()->set_weight(5);
          expected.emplace_back(Value::Map{{"weight", 5}});
        }
      }
      spec.set_size(1);
    };
    const Value spec = SpecAfter(edit, object);
    CAPTURE(object);
    // A list that a hook cannot tell from what it was has not changed.
    const auto weights = [](const Value::Array& items) {
      std::string text;
      for (const Value& item : items) text += ToJson(item["weight"]);
      return text;
    };
    if (weights(expected) != weights(spares)) REQUIRE(spec["spares"] == Value(expected));
  }
}

TEST_CASE("unknown fields survive in a map's values, and in a list that is built anew") {
  const Value object = JsonOf<Pool>(
      "{spec: {future: 1, zones: {a: {future: 2}, b: {future: 3}},"
      " members: [{name: m, future: 4}, {name: o, future: 5}]}}");
  const auto rebuild = [](Pool::Spec& spec) {
    (*spec.mutable_zones())["a"].set_weight(1);
    spec.clear_members();
    for (const char* name : {"new", "o"}) spec.add_members()->set_name(name);
  };
  CHECK(SpecAfter(rebuild, object) ==
        Tree("{future: 1, zones: {a: {future: 2, weight: 1}, b: {future: 3}},"
             " members: [{name: new}, {name: o, future: 5}]}"));
}

TEST_CASE("a hook finds an unchanged object equal to the old one") {
  const Value object = JsonOf<Pool>("{spec: {future: 1, spares: [{future: 2}]}}");
  const Webhook<Pool> webhook{.defaults = [](Pool& pool, const Pool* old, WebhookRequest& request) {
    request.Warn(Equal(pool, *old) ? "equal" : "different");
  }};
  CHECK(ResponseOf(webhook, kMutatePools, ReviewOf(object, object))["warnings"] == Tree("[equal]"));
}

TEST_CASE("an Unstructured is defaulted too") {
  const Webhook<Unstructured> webhook{.kind = KindOf<Pool>(), .defaults = [](Unstructured& pool) {
                                        pool.mutable_content().Ensure("spec").Ensure("size") = 0;
                                      }};
  CHECK(PatchOf(webhook, JsonOf<Pool>("{metadata: {name: p, labels: {}}, spec: {a: null}}")) ==
        Tree("[{op: add, path: /spec/size, value: 0}]"));
}

}  // namespace
}  // namespace keelson::test
