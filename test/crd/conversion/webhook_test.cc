// SPDX-License-Identifier: Apache-2.0
//
// When a conversion webhook is called, and what becomes of its faults.
#include <future>
#include <latch>

#include "crd/conversion/versioned_widgets.h"
#include "keelson/patch/patch.h"

namespace keelson::test {
namespace {

void CheckConversionFails(const Answer& answer, const std::string& why) {
  CHECK(answer.code == 500);
  CHECK_THAT(answer["message"].as_string(),
             test::Contains("conversion webhook for example.com/") && test::Contains(why));
}

TEST_CASE("a list is converted in batches, and no object version twice") {
  VersionedWidgets w;
  for (int i = 0; i < 501; ++i) w.Add("v1", "w" + std::to_string(i), i);
  CHECK(w.hook->TakeReviews().empty());
  CHECK(w.cluster.Get(Widgets("v3"))["items"].as_array().size() == 501);
  CHECK(w.hook->TakeReviews().size() == 2);
  CHECK(w.cluster.Get(Widgets("v3", "/w7"))["spec"]["amount"] == 7);
  CHECK(TextWatch(w.cluster, Widgets("v3")).Sees(R"("amount":500)"));
  CHECK(w.cluster.Delete(Widgets("v3")).code == 200);
  CHECK(w.hook->TakeReviews().empty());
}

TEST_CASE("large objects are spread over several reviews") {
  VersionedWidgets w;
  for (const char* name : {"a", "b", "c"}) {
    Value widget = Yaml(WidgetYaml("{}", std::string("{name: ") + name + "}"));
    widget.Ensure("spec").Ensure("note") = std::string(5 << 19, 'x');
    REQUIRE(w.cluster.Send("POST", Widgets("v1"), widget).code == 201);
  }
  CHECK(w.cluster.Get(Widgets("v3"))["items"].as_array().size() == 3);
  CHECK(w.hook->TakeReviews().size() == 2);
}

TEST_CASE("all the watchers of a change share one conversion") {
  VersionedWidgets w;
  const Context ctx = TestContext();
  std::vector<std::future<bool>> watchers;
  for (int i = 0; i < 8; ++i) {
    auto reply = Ok(w.cluster.server().Connect()->Send(ctx, {.target = Widgets("v3", "?watch=1")}));
    watchers.push_back(std::async(std::launch::async, [&ctx, events = std::move(reply)] {
      std::string seen;
      while (seen.find(R"("amount":19)") == std::string::npos) {
        if (!events->Read(ctx, seen).value_or(false)) return false;
      }
      return true;
    }));
  }
  for (int i = 0; i < 20; ++i) w.Add("v1", "w" + std::to_string(i), i);
  for (std::future<bool>& watcher : watchers) CHECK(watcher.get());
  std::size_t converted = 0;
  for (const Value& review : w.hook->TakeReviews()) {
    converted += review["request"]["objects"].as_array().size();
  }
  CHECK(converted == 20);
}

TEST_CASE("a webhook that hangs holds up nobody who does not need it") {
  VersionedWidgets w;
  w.Add("v1", "a", 1);
  std::latch called(1);
  std::latch released(1);
  w.hook->Then([&](const Context&, Value&) {
    called.count_down();
    released.wait();
  });
  const Context ctx = TestContext();
  const auto stuck =
      Ok(w.cluster.server().Connect()->Send(ctx, {.target = Widgets("v3", "?watch=1")}));
  std::string seen;
  auto reader = std::async(std::launch::async, [&] { return stuck->Read(ctx, seen); });
  called.wait();
  w.hook->Then(nullptr);

  TextWatch stored(w.cluster, Widgets("v1"));
  CHECK(w.cluster.MergePatch(Widgets("v2", "/a"), "{spec: {count: 2}}").code == 200);
  CHECK(stored.Sees(R"("size":2)"));
  released.count_down();
  CHECK(reader.get().ok());
  CHECK_THAT(seen, test::Contains(R"("amount":1)"));
}

TEST_CASE("a failed conversion fails only the requests that need it, and is tried again") {
  VersionedWidgets w;
  w.Add("v1", "a", 1);
  w.hook->StartFailing();
  CheckConversionFails(w.cluster.Get(Widgets("v2", "/a")), "not today");
  CheckConversionFails(w.cluster.Get(Widgets("v2")), "not today");
  CheckConversionFails(w.Post("v2", "b", 1), "not today");
  CHECK(TextWatch(w.cluster, Widgets("v2")).Sees("not today"));
  CHECK(w.cluster.Get(Widgets("v2", "/b")).code == 404);
  CHECK(w.cluster.MergePatch(Widgets("v1", "/a"), "{spec: {note: x}}").code == 200);
  CheckConversionFails(w.cluster.Get(Widgets("v2", "/a")), "not today");
  w.hook->Then(nullptr);
  CHECK(w.cluster.Get(Widgets("v2", "/a"))["spec"]["count"] == 1);
}

TEST_CASE("a reply is refused unless it is about the same objects") {
  const auto [patch, why] = GENERATE(table<std::string, std::string>({
      {"{kind: Other}", "kind"},
      {"{response: null}", "no response"},
      {"{response: {uid: other}}", "response.uid"},
      {"{response: {result: {status: null}}}", "response.result.status"},
      {"{response: {convertedObjects: []}}", "returned 0 objects, expected 1"},
      {"{response: {convertedObjects: [7]}}", "apiVersion"},
      {"{object: {apiVersion: example.com/v1}}", "apiVersion"},
      {"{object: {kind: Gadget}}", "kind"},
      {"{object: {metadata: null}}", "metadata"},
      {"{object: {metadata: {name: b}}}", "same name"},
      {"{object: {metadata: {namespace: b}}}", "same namespace"},
      {"{object: {metadata: {uid: b}}}", "same UID"},
      {"{object: {metadata: {labels: {a: 'b c'}}}}", "metadata.labels"},
      {"{object: {metadata: {labels: {a: 1}}}}", "must be a string"},
      {"{object: {metadata: {annotations: {'a b': c}}}}", "metadata.annotations"},
  }));
  INFO(patch);
  VersionedWidgets w;
  w.Add("v1", "a", 1);
  const std::function<void(Value&, const Value&)> overlay = [&](Value& target, const Value& edit) {
    if (!edit.is_map()) target = edit;
    for (const auto& [key, value] : edit.as_map()) {
      overlay(key == "object" ? FirstConverted(target) : target.Ensure(key), value);
    }
  };
  w.hook->Then([&, edit = Yaml(patch)](const Context&, Value& reply) { overlay(reply, edit); });
  CheckConversionFails(w.cluster.Get(Widgets("v2", "/a")), why);
}

TEST_CASE("a webhook changes labels and annotations, and no other metadata or unknown field") {
  VersionedWidgets w;
  w.Add("v1", "a", 1, "labels: {old: x}");
  w.hook->Then([](const Context&, Value& reply) {
    Value& metadata = FirstConverted(reply).Ensure("metadata");
    metadata.Ensure("labels") = nullptr;
    metadata.Ensure("annotations").Ensure("new") = "y";
    metadata.Ensure("generation") = 9;
    FirstConverted(reply).Ensure("spec").Ensure("unknown") = 1;
  });
  const Answer read = w.cluster.Get(Widgets("v2", "/a"));
  CHECK(read["metadata"]["labels"].is_null());
  CHECK(read["metadata"]["annotations"]["new"] == "y");
  CHECK(read["metadata"]["generation"] == 1);
  CHECK(read["spec"] == Yaml("{count: 1}"));
}

TEST_CASE("a review has the first version that both sides know") {
  VersionedWidgets w(VersionedCrd("v1", "[v9, v1beta1, v1]"));
  w.hook->Then([](const Context&, Value& reply) { reply.mutable_map().Erase("kind"); });
  w.Add("v2", "a", 1);
  CHECK(w.hook->TakeReviews().at(0)["apiVersion"] == "apiextensions.k8s.io/v1beta1");
}

TEST_CASE("a huge reply, and a webhook whose requests lead back to it, end at a limit") {
  VersionedWidgets w;
  w.Add("v1", "a", 1);
  w.hook->Then(
      [](const Context&, Value& reply) { reply.Ensure("padding") = std::string(16 << 20, 'x'); });
  CheckConversionFails(w.cluster.Get(Widgets("v2", "/a")), "limit of 16777216 bytes");

  w.hook->Then([&w](const Context&, Value& reply) {
    reply.Ensure("response").Ensure("result") = w.cluster.Get(Widgets("v2", "/a")).body;
  });
  CheckConversionFails(w.cluster.Get(Widgets("v2", "/a")), "nested to the limit");
}

TEST_CASE("a placeholder caBundle delays a definition, and cannot come back") {
  const auto with_bundle = [](const Value& bundle) {
    Value crd = VersionedCrd();
    Value& hook = crd.Ensure("spec").Ensure("conversion").Ensure("webhook");
    hook.Ensure("clientConfig").Ensure("caBundle") = bundle;
    return crd;
  };
  Cluster cluster;
  Define(cluster, with_bundle("Cg=="), "InvalidCABundle");
  CHECK(cluster.Get(Widgets("v1")).code == 404);
  TextWatch definitions(cluster, kCrdsPath);
  const auto patch = [&](const Value& crd) {
    return cluster.Send("PATCH", kWidgetCrdPath, crd, "application/merge-patch+json");
  };
  REQUIRE(patch(with_bundle(nullptr)).code == 200);
  REQUIRE(definitions.Sees("InitialNamesAccepted"));
  CHECK(cluster.Get(Widgets("v1")).code == 200);
  CHECK(patch(with_bundle("Cg==")).Causes() ==
        std::vector<std::string>{"Invalid spec.conversion.webhookClientConfig.caBundle"});
}

TEST_CASE("a definition whose webhook is gone keeps its data, and can be deleted") {
  VersionedWidgets w;
  w.Add("v1", "a", 1, "finalizers: [example.com/hold]");
  Redefine(w.cluster, VersionedCrd("v2"));
  w.Add("v2", "b", 2);
  w.services->Unmap({"default", "converter"});
  CHECK(w.cluster.Get(Widgets("v1", "/a"))["spec"]["size"] == 1);
  CHECK(w.cluster.Get(Widgets("v2", "/b"))["spec"]["count"] == 2);

  TextWatch definitions(w.cluster, kCrdsPath);
  REQUIRE(w.cluster.Delete(kWidgetCrdPath).code == 200);
  REQUIRE(definitions.Sees("InstanceDeletionInProgress"));
  CHECK(w.cluster.Get(Widgets("v1", "/a"))["spec"]["size"] == 1);
  REQUIRE(w.cluster.MergePatch(Widgets("v1", "/a"), "{metadata: {finalizers: null}}").code == 200);
  CHECK(definitions.Sees("DELETED"));
}

TEST_CASE("a stored conversion webhook that cannot work hides no object, and can be deleted") {
  const std::string fault =
      GENERATE("{webhookClientConfig: {caBundle: Cg==, service: null, url: 'https://127.0.0.1:1'}}",
               "{webhookClientConfig: {service: null, url: 'https://a b'}}",
               "{webhookClientConfig: null, conversionReviewVersions: null}");
  std::shared_ptr<Storage> storage;
  {
    const VersionedWidgets w;
    w.Add("v1", "a", 1);
    w.Add("v1", "b", 2);
    storage = w.storage;
  }
  const std::string key =
      "/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.com";
  const RecordPtr stored = Ok(storage->Get(TestContext(), key));
  const Value unchecked =
      MergePatch(Ok(ParseJson(stored->value)), Yaml("{spec: {conversion: " + fault + "}}"));
  REQUIRE_OK(storage->Put(TestContext(), key, ToJson(unchecked), {.expected = stored->modified}));

  const auto nowhere = std::make_shared<webhook::LocalServices>();
  Cluster cluster({.server = {.storage = storage}, .builtin = {.service_resolver = nowhere}});
  CHECK(cluster.Get(Widgets("v1"))["items"].as_array().size() == 2);
  CheckConversionFails(cluster.Get(Widgets("v2", "/a")), "conversion webhook");
  CHECK(cluster.Delete(Widgets("v1", "/a")).code == 200);
  TextWatch definitions(cluster, kCrdsPath);
  REQUIRE(cluster.Delete(kWidgetCrdPath).code == 200);
  CHECK(definitions.Sees("DELETED"));
}

}  // namespace
}  // namespace keelson::test
