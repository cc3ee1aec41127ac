// SPDX-License-Identifier: Apache-2.0
#include "custom-webhooks/support.h"
#include "keelson/runtime/random_object.h"

namespace keelson::test {
namespace {

Value ConversionResponse(const Value& object, const std::string& version) {
  Value review = Tree("{apiVersion: apiextensions.k8s.io/v1, kind: ConversionReview}");
  review.Ensure("request") = Value::Map{{"uid", "u-1"},
                                        {"desiredAPIVersion", "hooks.example.com/" + version},
                                        {"objects", Value::Array(1, object)}};
  return ResponseOf(Webhook<Pool>{.versions = OlderPools()}, "/convert", review);
}

Value In(const std::string& version, const Value& object) {
  const Value response = ConversionResponse(object, version);
  REQUIRE(response["result"]["message"] == Value());
  return response["convertedObjects"].as_array().at(0);
}

TEST_CASE("a round trip through older versions loses nothing") {
  const Value pool = JsonOf<Pool>(R"(
    metadata: {name: p, uid: "1", annotations: {a: b}}
    spec: {size: 1300, tier: gold, future: [1], members: [{name: a, weight: 2}], spares: []}
    status: {phase: Up})");
  CHECK(In("v1", pool) == pool);
  CHECK(In("v1", In("v1beta1", pool)) == pool);
  CHECK(In("v1", In("v1beta1", In("v1alpha1", In("v1beta1", JsonOf<Pool>("{}"))))) ==
        JsonOf<Pool>("{}"));
  CHECK(In("v1alpha1", pool)["spec"] == Tree("{dozens: 108, tier: gold}"));

  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Pool any = RandomObject<Pool>(seed);
    any.mutable_spec()->set_size(static_cast<int>(seed * 7));
    any.mutable_metadata()->Clear();
    any.mutable_metadata()->set_name("p");
    const Value stored = ToValue(any);
    REQUIRE(In("v1", In("v1alpha1", In("v1beta1", stored))) == stored);
  }
}

TEST_CASE("a write through an older version changes only what it changed there") {
  const Value pool = JsonOf<Pool>(
      "{spec: {size: 30, tier: gold, members: [{name: a, weight: 1}, {name: b, weight: 2}]}}");
  Value beta = In("v1beta1", pool);
  beta.Ensure("spec") = Tree("{count: 4, members: [{name: c}, {name: b}]}");
  CHECK(In("v1", beta) ==
        JsonOf<Pool>("{spec: {size: 4, tier: gold, members: [{name: c}, {name: b, weight: 2}]}}"));

  Value alpha = In("v1alpha1", pool);
  alpha.Ensure("spec") = Tree("{dozens: 2}");
  CHECK(In("v1", alpha)["spec"]["size"] == 30);
  CHECK(In("v1", alpha)["spec"]["tier"] == Value());
  alpha.Ensure("spec") = Tree("{dozens: 3}");
  CHECK(In("v1", alpha)["spec"]["size"] == 36);
}

TEST_CASE("a view that shows everything has no annotation") {
  CHECK(In("v1beta1", JsonOf<Pool>("{spec: {size: 2}}")) == JsonOf<BetaPool>("{spec: {count: 2}}"));
}

TEST_CASE("a conversion that fails names the object and the cause") {
  const auto check = [](const Value& object, const std::string& version, std::string_view cause) {
    const Value response = ConversionResponse(object, version);
    CAPTURE(cause, response);
    CHECK(response["result"]["status"] == "Failure");
    CHECK(Mentions(response["result"]["message"].as_string(), cause));
  };
  const auto annotated = [](const char* text) {
    Value beta = JsonOf<BetaPool>("{}");
    beta.Ensure("metadata").Ensure("annotations").Ensure("keelson/hidden-fields") = text;
    return beta;
  };
  check(JsonOf<AlphaPool>("{spec: {dozens: 101}}"), "v1",
        R"(cannot convert "p" to hooks.example.com/v1: too many dozens)");
  check(JsonOf<Pool>("{}"), "v9", "no version");
  check(Tree("{apiVersion: v1, kind: Pod}"), "v1", "Pod");
  check(Tree("3"), "v1", "no object");
  check(JsonOf<BetaPool>("{spec: {count: big}}"), "v1", "spec.count");
  check(annotated("{"), "v1", "damaged");
  check(annotated(R"({"version": "v1", "stored": {"spec": 3}, "shown": {}})"), "v1", "spec");
  check(JsonOf<Pool>("{spec: {tier: " + std::string(300'000, 'x') + "}}"), "v1beta1", "use v1");
}

}  // namespace
}  // namespace keelson::test
