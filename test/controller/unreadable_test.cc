// SPDX-License-Identifier: Apache-2.0
//
// Objects that a server holds and a program's type cannot.
#include "controller/faulty_line.h"
#include "controller/rig.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/crd.h"
#include "keelson/controller/manager.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "orchard.pb.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

using orchards::Orchard;

// Serves Orchards under a schema that allows anything.
struct LooseOrchards {
  LooseOrchards() {
    Unstructured crd = Ok(MakeCrd(KindOf<Orchard>(), {}));
    Value& version = crd.mutable_content().Ensure("spec").Ensure("versions").mutable_array()[0];
    version.Ensure("schema") =
        Yaml("{openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}");
    REQUIRE_OK(InstallCrd(TestContext(), api.untyped().client(), crd));
  }

  // Returns the resourceVersion.
  std::string Put(const std::string& name, const std::string& spec) const {
    Unstructured object(KindOf<Orchard>().gvk);
    object.mutable_metadata()->set_name(name);
    object.mutable_content().Ensure("spec") = Ok(ParseYaml("{" + spec + "}"));
    return Ok(api.Apply(TestContext(), object)).metadata().resource_version();
  }

  Cluster cluster;
  const Api<Unstructured> api{Client(cluster.server().Connect()), KindOf<Orchard>(), "default"};
  const std::shared_ptr<FaultyLine> line = std::make_shared<FaultyLine>(cluster.server().Connect());
  Journal log;
  const Client client{line, {.logger = LoggerInto(log)}};
};

TEST_CASE("an object that cannot be decoded is named, and holds up no other") {
  const std::string bad = GENERATE("season: 90d", "water: '1e2000'", "rows: many");
  LooseOrchards it;
  it.Put("bad", bad);
  it.Put("good", "rows: 1");
  CHECK_THAT(MessageOf(Api<Orchard>(it.client).List(TestContext())), test::Contains("default/bad"));
  Journal ran;
  Manager manager(it.client);
  manager.Add(Controller<Orchard>("orchards", {}, [&](const Context&, const Orchard& orchard) {
    ran.Note(orchard.metadata().name());
    return Next::OnChange();
  }));
  const Cache<Orchard> cache = manager.GetCache<Orchard>();
  manager.Start();
  REQUIRE_OK(cache.WaitForSync(Context().WithTimeout(absl::Seconds(10))));

  CHECK(ran.Take() == "good");
  CHECK_THAT(it.log.Take(),
             test::Contains("default/bad") && test::Contains(bad.substr(0, bad.find(':'))));
  CHECK(absl::IsInternal(cache.Get({"default", "bad"}).status()));
  it.Put("bad", "rows: 2");
  CHECK(ran.Take() == "bad");
}

TEST_CASE("an object that becomes undecodable is not taken for deleted until it is") {
  LooseOrchards it;
  it.Put("a", "rows: 1");
  Journal ran;
  Manager manager(it.client);
  manager.Add(Controller<Orchard>("orchards", {}, [&](const Context&, const Orchard& orchard) {
                ran.Note(orchard.metadata().name());
                return Next::OnChange();
              }).OnGone([&](const Context&, const ObjectKey& key) {
    ran.Note("gone " + key.name);
    return absl::OkStatus();
  }));
  const Cache<Orchard> cache = manager.GetCache<Orchard>();
  manager.Start();
  REQUIRE(ran.Take() == "a");
  const bool by_list = GENERATE(false, true);
  const auto change = [&](const std::function<void()>& write) {
    if (by_list) it.line->Cut();
    write();
    if (by_list) it.line->ExpireNextWatch();
    it.line->Mend();
  };
  REQUIRE_OK(it.line->AwaitCount(TestContext(), "watch=", 1));

  change([&] { it.Put("a", "season: 90d"); });
  REQUIRE_OK(cache.WaitFor(Context().WithTimeout(absl::Seconds(10)), it.Put("b", "rows: 1")));
  CHECK(ran.Take() == "b");
  CHECK(Ok(cache.Get({"default", "a"}))->spec().rows() == 1);

  change([&] { REQUIRE_OK(it.api.Delete(TestContext(), "a")); });
  CHECK(ran.Take() == "gone a");
  CHECK(IsNotFound(cache.Get({"default", "a"}).status()));
}

TEST_CASE("a protobuf list, or one nested too deep, loses only its bad item") {
  std::string body;
  SECTION("protobuf") {
    core::v1::PodList list;
    for (const char* name : {"bad", "good"}) list.add_items()->mutable_metadata()->set_name(name);
    (*list.mutable_items(0)->mutable_spec()->mutable_overhead())["cpu"].set_text("1e2000");
    meta::v1::Unknown envelope;
    envelope.mutable_type_meta()->set_kind("PodList");
    envelope.set_raw(list.SerializeAsString());
    body = std::string("k8s\0", 4) + envelope.SerializeAsString();
  }
  SECTION("JSON") {
    body = R"({"items": [ {"x":)" + std::string(500, '[') + std::string(500, ']') +
           R"(,"metadata":{"name":"bad"} } , {"metadata":{"name":"good"}} ]})";
  }
  Cluster cluster;
  const auto line = std::make_shared<FaultyLine>(cluster.server().Connect());
  line->AnswerNext("limit=", 200, body);
  const Informer<core::v1::Pod> informer(Api<core::v1::Pod>(Client(line, {.logger = Logger()})),
                                         {.streaming_lists = false});
  const BackgroundCall running([&](const Context& ctx) { return informer.Run(ctx); });
  REQUIRE_OK(informer.cache().WaitForSync(TestContext()));

  CHECK_OK(informer.cache().Get({"", "good"}));
  CHECK(absl::IsInternal(informer.cache().Get({"", "bad"}).status()));
}

}  // namespace
}  // namespace keelson::test
