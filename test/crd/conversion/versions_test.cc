// SPDX-License-Identifier: Apache-2.0
//
// A definition's versions as views of one store.
#include "absl/strings/escaping.h"
#include "crd/conversion/versioned_widgets.h"

namespace keelson::test {
namespace {

std::vector<std::string> NamesIn(const Answer& list) {
  std::vector<std::string> names;
  for (const Value& item : list["items"].as_array()) {
    names.push_back(item["metadata"]["name"].as_string());
  }
  return names;
}

TEST_CASE("what is written in one version is stored in the storage version and read in all") {
  VersionedWidgets w;
  const Answer created = w.Post("v2", "a", 4);
  CHECK(created["spec"] == Yaml("{count: 4}"));  // v1 has no color, and a view gets no default.
  CHECK(w.Stored("a")["apiVersion"] == "example.com/v1");
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 4}"));
  CHECK(w.cluster.Get(Widgets("v3", "/a"))["spec"] == Yaml("{amount: 4}"));
  CHECK(w.cluster.TableRow(Widgets("v3"))["Number"] == 4);
  CHECK(w.cluster.MergePatch(Widgets("v3", "/a"), "{spec: {amount: 5}}").code == 200);
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 5}"));
}

TEST_CASE("a write is validated, with ratcheting, by the schema of the version in its URL") {
  VersionedWidgets w;
  CHECK(w.Post("v2", "a", 20).Causes() == std::vector<std::string>{"Invalid spec.count"});
  w.Add("v3", "a", 20);
  CHECK(w.cluster.MergePatch(Widgets("v2", "/a"), "{spec: {note: x}}").code == 200);
  CHECK(w.cluster.MergePatch(Widgets("v2", "/a"), "{spec: {count: 21}}").code == 422);
  CHECK(w.cluster.MergePatch(Widgets("v2", "/a/scale"), "{spec: {replicas: 21}}").code == 422);
}

TEST_CASE("status and scale work in each version") {
  VersionedWidgets w;
  w.Add("v1", "a", 2);
  const Answer status = w.cluster.MergePatch(Widgets("v3", "/a/status"),
                                             "{spec: {amount: 9}, status: {replicas: 1}}");
  CHECK(status["spec"] == Yaml("{amount: 2}"));
  const Answer scaled = w.cluster.MergePatch(Widgets("v3", "/a/scale"), "{spec: {replicas: 6}}");
  CHECK(scaled["spec"]["replicas"] == 6);
  CHECK(scaled["status"]["replicas"] == 1);
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 6}"));
}

TEST_CASE("selectors see an object as the version in the URL shows it") {
  VersionedWidgets w;
  w.hook->Then([](const Context&, Value& reply) {
    for (Value& object : reply.Ensure("response").Ensure("convertedObjects").mutable_array()) {
      object.Ensure("metadata").Ensure("labels").Ensure("converted") = "yes";
    }
  });
  w.Add("v1", "a", 1);
  w.Add("v1", "b", 2);
  w.Add("v1", "c", 2);
  using Names = std::vector<std::string>;
  CHECK(NamesIn(w.cluster.Get(Widgets("v2", "?fieldSelector=spec.count=2"))) == Names{"b", "c"});
  CHECK(NamesIn(w.cluster.Get(Widgets("v3", "?fieldSelector=spec.amount=2&limit=1"))) ==
        Names{"b"});
  CHECK(NamesIn(w.cluster.Get(Widgets("v2", "?labelSelector=converted=yes"))).size() == 3);
  CHECK(NamesIn(w.cluster.Get(Widgets("v1", "?labelSelector=converted=yes"))).empty());
  CHECK(w.cluster.Get(Widgets("v2", "?fieldSelector=spec.size=2")).code == 400);

  const Context ctx = TestContext();
  const auto watch = Ok(w.cluster.server().Connect()->Send(
      ctx, {.target = Widgets("v2", "?watch=true&fieldSelector=spec.count=7")}));
  for (const auto& [patch, event] :
       {std::pair("{spec: {size: 7}}", "ADDED"), std::pair("{spec: {size: 8}}", "DELETED")}) {
    REQUIRE(w.cluster.MergePatch(Widgets("v1", "/a"), patch).code == 200);
    std::string line;
    while (!line.ends_with('\n')) REQUIRE(Ok(watch->Read(ctx, line)));
    CHECK(Ok(ParseJson(line))["type"] == event);
    CHECK(Ok(ParseJson(line))["object"]["spec"] == Yaml("{count: 7}"));
  }
}

TEST_CASE("an object stays in the version that it was stored in, and converts straight from it") {
  VersionedWidgets w;
  w.Add("v1", "old", 1);
  Redefine(w.cluster, VersionedCrd("v2"));
  w.hook->TakeReviews();
  CHECK(w.cluster.Get(Widgets("v1", "/old"))["spec"] == Yaml("{size: 1}"));
  CHECK(w.hook->TakeReviews().empty());
  CHECK(w.cluster.Get(Widgets("v3", "/old"))["spec"] == Yaml("{amount: 1}"));
  CHECK(w.hook->TakeReviews().size() == 1);

  w.Add("v2", "new", 1);
  CHECK(NamesIn(w.cluster.Get(Widgets("v2", "?fieldSelector=spec.count=1"))).size() == 2);
  REQUIRE(w.cluster.MergePatch(Widgets("v1", "/old"), "{}").code == 200);
  CHECK(w.Stored("old")["apiVersion"] == "example.com/v2");
}

TEST_CASE("the storage version need not be served") {
  Value crd = VersionedCrd();
  crd.Ensure("spec").Ensure("versions").mutable_array()[0].Ensure("served") = false;
  VersionedWidgets w(crd);
  w.Add("v3", "a", 3);
  CHECK(w.cluster.Get(Widgets("v1", "/a")).code == 404);
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 3}"));
}

TEST_CASE("a field has its owners under whichever name a version gives it") {
  VersionedWidgets w;
  REQUIRE(w.Apply("v1", "one", "{size: 1, note: x}").code == 201);
  CHECK(w.Apply("v3", "two", "{amount: 2}").code == 409);
  REQUIRE(w.Apply("v3", "two", "{amount: 1}").code == 200);
  REQUIRE(w.Apply("v1", "one", "{}").code == 200);
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 1}"));

  REQUIRE(w.cluster.MergePatch(Widgets("v1", "/a/scale"), "{spec: {replicas: 3}}").code == 200);
  CHECK_THAT(ToJson(w.Stored("a")), !test::Contains("f:amount"));
  REQUIRE(w.Apply("v3", "two", "{amount: 3}").code == 200);
  w.hook->StartFailing();
  CHECK(w.Apply("v1", "one", "{note: y}").code == 500);
}

TEST_CASE("an idle apply adds no default, and a field that an owner's version lacks is refused") {
  VersionedWidgets w;
  REQUIRE(w.Apply("v1", "one", "{size: 1}").code == 201);
  CHECK(w.Apply("v2", "two", "{count: 1}")["metadata"]["generation"] == 1);
  CHECK_THAT(w.Apply("v2", "two", "{count: 1, color: blue}")["message"].as_string(),
             Catch::Matchers::StartsWith(".spec.color: field not declared in schema"));
  const Answer patched = w.cluster.MergePatch(Widgets("v2", "/a"), "{spec: {color: blue}}");
  CHECK(patched.code == 200);
  CHECK(patched["metadata"]["managedFields"].is_null());
}

// Sets the number as v3 names it.
class AmountSetter final : public http::Handler {
 public:
  http::Response Handle(const Context& /*ctx*/, http::Request request) override {
    Value review = ParseJson(request.body).value();
    const Value uid = review["request"]["uid"];
    const std::string patch = R"([{"op": "replace", "path": "/spec/amount", "value": 7}])";
    review.Ensure("response") = Value::Map{{"uid", uid},
                                           {"allowed", true},
                                           {"patchType", "JSONPatch"},
                                           {"patch", absl::Base64Escape(patch)}};
    return {.body = ToJson(review)};
  }
};

TEST_CASE("an admission webhook edits an object in the version that it asks for, served or not") {
  Value crd = VersionedCrd();
  crd.Ensure("spec").Ensure("versions").mutable_array()[2].Ensure("served") = GENERATE(true, false);
  VersionedWidgets w(crd);
  w.services->Map({"default", "setter"}, std::make_shared<AmountSetter>());
  w.cluster.Create("/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations", R"({
      metadata: {name: setter}, webhooks: [{name: setter.example.com, sideEffects: None,
        admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: setter}},
        rules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v3],
                 resources: [widgets]}]}]})");
  CHECK(w.Post("v2", "a", 1)["spec"] == Yaml("{count: 7}"));
  CHECK(w.Stored("a")["spec"] == Yaml("{size: 7}"));
}

TEST_CASE("with no webhook, a version shows what its schema knows") {
  Value crd = VersionedCrd();
  crd.Ensure("spec").mutable_map().Erase("conversion");
  VersionedWidgets w(crd);
  w.Add("v1", "a", 1, "labels: {k: v}");
  REQUIRE(w.cluster.MergePatch(Widgets("v1", "/a"), "{spec: {note: x}}").code == 200);
  const Value item = w.cluster.Get(Widgets("v3", "?labelSelector=k=v"))["items"].as_array().at(0);
  CHECK(item["apiVersion"] == "example.com/v3");
  CHECK(item["spec"] == Yaml("{note: x}"));
  CHECK(w.hook->TakeReviews().empty());
}

}  // namespace
}  // namespace keelson::test
