// SPDX-License-Identifier: Apache-2.0
#include <string>

#include "controllers/world.h"
#include "keelson/storage/memory.h"

namespace keelson::test {
namespace {

const char* const kMaps = "/api/v1/namespaces/default/configmaps";
const char* const kThings = "/apis/example.com/v1/namespaces/default/things";
const char* const kRoles = "/apis/rbac.authorization.k8s.io/v1/clusterroles";
const char* const kDefinitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

std::string MapPath(const std::string& name) { return kMaps + ("/" + name); }

std::string Ref(const Value& owner, bool blocks = false) {
  return ToJson(Value::Map{{"apiVersion", owner["apiVersion"]},
                           {"kind", owner["kind"]},
                           {"name", owner["metadata"]["name"]},
                           {"uid", owner["metadata"]["uid"]},
                           {"blockOwnerDeletion", blocks}});
}

std::string Owned(const std::string& name, const std::string& owners,
                  const std::string& finalizers = "") {
  return "metadata: {name: " + name + ", ownerReferences: [" + owners + "], finalizers: [" +
         finalizers + "]}";
}

Value MakeMap(World& world, const std::string& name, const std::string& owners = "",
              const std::string& finalizers = "") {
  return world.Create(kMaps, Owned(name, owners, finalizers));
}

Value MakeThing(World& world, const std::string& name, const std::string& owners = "") {
  return world.Create(kThings,
                      "{apiVersion: example.com/v1, kind: Thing, " + Owned(name, owners) + "}");
}

bool IsBeingDeleted(const Value& object) {
  return !object["metadata"]["deletionTimestamp"].is_null();
}

// Returns once the collector has looked at every ConfigMap written so far.
void Settle(World& world) {
  MakeMap(world, "zz-probe", "{apiVersion: v1, kind: ConfigMap, name: nobody, uid: nobody}");
  world.AwaitGone(kMaps, "zz-probe");
}

TEST_CASE("dependents go after their owner, down the generations") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  const Value root = world.Create(kRoles, "metadata: {name: root}");
  MakeMap(world, "grandchild", Ref(MakeMap(world, "child", Ref(root))));
  Settle(world);
  CHECK(world.Get(MapPath("child")).code == 200);

  world.Delete(kRoles + std::string("/root"));
  world.AwaitGone(kMaps, "grandchild");
  CHECK(world.Get(MapPath("child")).code == 404);
}

TEST_CASE("without the controllers a dependent stays, until they are started") {
  World world(Feed::kNone);
  MakeMap(world, "child", Ref(MakeMap(world, "owner")));
  world.Delete(MapPath("owner"));
  CHECK(world.Get(MapPath("child")).code == 200);
  world.StartOutside();
  world.AwaitGone(kMaps, "child");
}

TEST_CASE("a restarted control plane finishes a deletion, however much is stored") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  {
    World before(Feed::kNone, storage);
    const std::string owner = Ref(MakeMap(before, "a-owner"), true);
    for (int i = 0; i < 600; ++i) MakeMap(before, "child-" + std::to_string(i), owner);
    before.Delete(MapPath("a-owner"), "propagationPolicy: Foreground");
  }
  World after(Feed::kStorage, storage);
  after.AwaitGone(kMaps, "a-owner");
  CHECK(after.Get(kMaps)["items"].as_array().empty());
}

TEST_CASE("an object with an owner left loses only its reference to the other") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  const std::string policy = GENERATE("Background", "Foreground");
  const std::string stays = Ref(MakeMap(world, "stays"));
  MakeMap(world, "child", Ref(MakeMap(world, "goes"), true) + "," + stays);
  world.Delete(MapPath("goes"), "propagationPolicy: " + policy);
  world.AwaitGone(kMaps, "goes");
  world.Await(kMaps, "child", [owners = Yaml("[" + stays + "]")](const Value& child) {
    return child["metadata"]["ownerReferences"] == owners;
  });
}

TEST_CASE("a new object of the owner's name is not the owner") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  const Value old = MakeMap(world, "owner");
  world.Delete(MapPath("owner"));
  MakeMap(world, "owner");
  MakeMap(world, "child", Ref(old));
  world.AwaitGone(kMaps, "child");
}

TEST_CASE("orphaning keeps even a dependent made the moment before") {
  World world(Feed::kStorage);
  for (int i = 0; i < 20; ++i) {
    const std::string name = "child-" + std::to_string(i);
    MakeMap(world, name, Ref(world.Create(kRoles, "metadata: {name: owner}")));
    world.Delete(kRoles + std::string("/owner"), "propagationPolicy: Orphan");
    world.AwaitGone(kRoles, "owner");
    const Answer child = world.Get(MapPath(name));
    CHECK(child.code == 200);
    CHECK(child["metadata"]["ownerReferences"].is_null());
  }
}

TEST_CASE("a foreground deletion waits for the blocking dependents only, at any depth") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  const Value owner = MakeMap(world, "owner");
  MakeMap(world, "loose", Ref(owner), "example.com/hold");
  MakeMap(world, "leaf", Ref(MakeMap(world, "middle", Ref(owner, true)), true), "example.com/hold");
  world.Delete(MapPath("owner"), "propagationPolicy: Foreground");
  world.Await(kMaps, "leaf", IsBeingDeleted);
  world.Await(kMaps, "loose", IsBeingDeleted);
  Settle(world);
  CHECK(IsBeingDeleted(world.Get(MapPath("middle")).body));
  CHECK(IsBeingDeleted(world.Get(MapPath("owner")).body));

  world.MergePatch(MapPath("leaf"), "metadata: {finalizers: null}");
  world.AwaitGone(kMaps, "owner");
  CHECK(world.Get(MapPath("middle")).code == 404);
  CHECK(world.Get(MapPath("loose")).code == 200);
}

TEST_CASE("objects that own each other in a ring all go") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  const int size = GENERATE(1, 2, 5);
  const std::string policy = GENERATE("Background", "Foreground");
  Value last = MakeMap(world, "ring-0");
  for (int i = 1; i < size; ++i)
    last = MakeMap(world, "ring-" + std::to_string(i), Ref(last, true));
  REQUIRE(world.MergePatch(MapPath("ring-0"), Owned("ring-0", Ref(last, true))).code == 200);
  world.Delete(MapPath("ring-0"), "propagationPolicy: " + policy);
  for (int i = 0; i < size; ++i) world.AwaitGone(kMaps, "ring-" + std::to_string(i));
}

TEST_CASE("an owner of an unknown kind keeps its dependent, until the kind is known") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  MakeMap(world, "child", "{apiVersion: example.com/v1, kind: Thing, name: a, uid: a}");
  Settle(world);
  CHECK(world.Get(MapPath("child")).code == 200);
  world.InstallThings();
  world.AwaitGone(kMaps, "child");
}

TEST_CASE("an owner whose version is no longer served is not taken for gone") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  world.InstallThings();
  const Value owner = MakeThing(world, "owner");
  MakeMap(world, "first", Ref(owner));
  Settle(world);
  const std::string path = kDefinitions + std::string("/things.example.com");
  REQUIRE(world
              .Send("PATCH", path,
                    Yaml("[{op: replace, path: /spec/versions/0/served, value: false}]"),
                    "application/json-patch+json")
              .code == 200);
  REQUIRE(world.Get(kThings).code == 404);

  MakeMap(world, "second", Ref(owner));
  Settle(world);
  CHECK(world.Get(MapPath("second")).code == 200);
}

TEST_CASE("custom resources own and are owned, as their definition comes and goes") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  Settle(world);
  for (int round = 0; round < 2; ++round) {
    world.InstallThings();
    MakeMap(world, "child", Ref(MakeThing(world, "owner")));
    MakeThing(world, "owned", Ref(MakeMap(world, "root")));
    world.Delete(MapPath("root"));
    world.AwaitGone(kThings, "owned");
    Settle(world);

    world.Delete(kDefinitions + std::string("/things.example.com"));
    world.AwaitGone(kMaps, "child");
    world.AwaitGone(kDefinitions, "things.example.com");
  }
}

TEST_CASE("a namespaced owner neither takes a cluster-scoped object along nor waits for it") {
  World world(Feed::kStorage);
  world.Create(kRoles, Owned("global", Ref(MakeMap(world, "owner"), true)));
  world.Delete(MapPath("owner"), "propagationPolicy: Foreground");
  world.AwaitGone(kMaps, "owner");
  Settle(world);
  CHECK(world.Get(kRoles + std::string("/global")).code == 200);
  const Answer events = world.Get("/api/v1/namespaces/default/events");
  REQUIRE(events["items"].as_array().size() == 1);
  CHECK(events["items"].as_array()[0]["reason"].as_string() == "OwnerRefInvalidNamespace");
}

TEST_CASE("the dependents of a kind that went while no collector ran are deleted at the start") {
  const std::string definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const std::string secrets = "/api/v1/namespaces/default/secrets";
  const auto storage = MakeMemoryStorage();
  World before(Feed::kNone, storage);
  before.InstallThings();
  const Value owner =
      before.Create("/apis/example.com/v1/namespaces/default/things",
                    "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}");
  const auto depend = [&](const std::string& name, const std::string& reference) {
    before.Create(secrets, "metadata: {name: " + name +
                               ", ownerReferences: [{apiVersion: example.com/v1, name: a, " +
                               reference + "}]}");
  };
  depend("kept", "kind: NotInstalledYet, uid: other");
  depend("lost", "kind: Thing, uid: " + owner["metadata"]["uid"].as_string());
  before.Delete(definitions + "/things.example.com");
  before.AwaitGone(definitions, "things.example.com");

  World after(Feed::kStorage, storage);
  after.AwaitGone(secrets, "lost");
  CHECK(after.Get(secrets + "/kept").code == 200);
}

}  // namespace
}  // namespace keelson::test
