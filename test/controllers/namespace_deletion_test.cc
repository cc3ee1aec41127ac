// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <string>

#include "controllers/world.h"

namespace keelson::test {
namespace {

const char* const kNamespaces = "/api/v1/namespaces";
const char* const kDoomed = "/api/v1/namespaces/doomed";

std::string InDoomed(const std::string& path) { return kDoomed + ("/" + path); }

// Its message, once it is True.
std::string AwaitTrouble(World& world, const std::string& type) {
  std::string message;
  world.Await(kNamespaces, "doomed", [&](const Value& object) {
    for (const Value& condition : object["status"]["conditions"].as_array()) {
      if (condition["type"].as_string() == type && condition["status"].as_string() == "True") {
        message = condition["message"].as_string();
      }
    }
    return !message.empty();
  });
  return message;
}

// A client whose requests `meddle` sees first, and may change.
Client Meddled(World& world, std::function<void(http::Request&)> meddle) {
  struct Meddler final : http::Transport {
    absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                      http::Request request) override {
      meddle(request);
      return next->Send(ctx, std::move(request));
    }
    std::function<void(http::Request&)> meddle;
    std::shared_ptr<http::Transport> next;
  };
  const auto meddler = std::make_shared<Meddler>();
  meddler->meddle = std::move(meddle);
  meddler->next = world.server().Connect();
  return Client(meddler, {.logger = Logger()});
}

TEST_CASE("a deleted namespace goes with all its content, and no other's") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  world.InstallThings();
  world.Create(kNamespaces, "metadata: {name: doomed}");
  const std::pair<std::string, std::string> content[] = {
      {InDoomed("configmaps"), "metadata: {name: a}"},
      {InDoomed("services"), "{metadata: {name: a}, spec: {ports: [{port: 80}]}}"},
      {InDoomed("pods"), "{metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}"},
      {"/apis/example.com/v1/namespaces/doomed/things",
       "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}"}};
  for (const auto& [path, yaml] : content) world.Create(path, yaml);
  world.Create("/api/v1/namespaces/default/configmaps", "metadata: {name: a}");

  world.Delete(kDoomed);
  world.AwaitGone(kNamespaces, "doomed");
  for (const auto& [path, yaml] : content) CHECK(world.Get(path + "/a").code == 404);
  CHECK(world.Get("/api/v1/namespaces/default/configmaps/a").code == 200);
}

TEST_CASE("a namespace waits for its content's finalizers, and names them") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  world.Create(kNamespaces, "metadata: {name: doomed}");
  world.Create(InDoomed("configmaps"), "metadata: {name: a, finalizers: [example.com/hold]}");
  world.Delete(kDoomed);
  CHECK(AwaitTrouble(world, "NamespaceContentRemaining") ==
        "Some resources are remaining: configmaps. has 1 resource instances");
  CHECK(AwaitTrouble(world, "NamespaceFinalizersRemaining")
            .ends_with(": example.com/hold in 1 resource instances"));

  world.MergePatch(InDoomed("configmaps/a"), "metadata: {finalizers: null}");
  world.AwaitGone(kNamespaces, "doomed");
}

TEST_CASE("a namespace's other content outlives its pods") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  world.Create(kNamespaces, "metadata: {name: doomed}");
  world.Create(InDoomed("secrets"), "metadata: {name: a}");
  world.Create(InDoomed("pods"),
               "{metadata: {name: a}, spec: {nodeName: node, containers: [{name: a, image: a}]}}");
  world.Delete(kDoomed);
  CHECK(
      AwaitTrouble(world, "NamespaceContentRemaining").ends_with("pods. has 1 resource instances"));
  CHECK(world.Get(InDoomed("secrets/a")).code == 200);

  world.Delete(InDoomed("pods/a"), "gracePeriodSeconds: 0");
  world.AwaitGone(kNamespaces, "doomed");
}

TEST_CASE("a namespace's other finalizers are left to their owners") {
  World world(GENERATE(Feed::kStorage, Feed::kInformers));
  world.Create(kNamespaces, "{metadata: {name: doomed}, spec: {finalizers: [example.com/hold]}}");
  world.Delete(kDoomed);
  world.Await(kNamespaces, "doomed", [left = Yaml("[example.com/hold]")](const Value& object) {
    return object["spec"]["finalizers"] == left;
  });
}

TEST_CASE("a namespace is not finalized while a group's discovery fails") {
  std::atomic<bool> broken = true;
  World world(Feed::kNone);
  world.InstallThings();
  world.StartOutside(Meddled(world, [&](http::Request& request) {
    if (request.target == "/apis") request.headers.Set("Accept", "application/json");
    if (request.target == "/apis/example.com/v1" && broken) request.target = "/readyz/absent";
  }));
  const std::string things = "/apis/example.com/v1/namespaces/doomed/things";
  world.Create(kNamespaces, "metadata: {name: doomed}");
  world.Create(things, "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}");
  world.Delete(kDoomed);
  CHECK(AwaitTrouble(world, "NamespaceDeletionDiscoveryFailure").ends_with("example.com/v1"));

  broken = false;
  world.AwaitGone(kNamespaces, "doomed");
  CHECK(world.Get(things + "/a").code == 404);
}

TEST_CASE("a namespace is drained by metadata, with no new list for each object that goes") {
  constexpr int kObjects = 20;
  std::atomic<int> lists = 0;
  std::atomic<int> whole = 0;
  World world(Feed::kNone);
  world.StartOutside(Meddled(world, [&](const http::Request& request) {
    if (request.target.substr(0, request.target.find('?')) != InDoomed("configmaps")) return;
    const std::string accept(request.headers.Get("Accept"));
    ++(accept.find("PartialObjectMetadata") != std::string::npos ? lists : whole);
  }));
  world.Create(kNamespaces, "metadata: {name: doomed}");
  for (int i = 1; i <= kObjects; ++i) {
    world.Create(InDoomed("configmaps"),
                 "metadata: {name: c" + std::to_string(i) + ", finalizers: [example.com/hold]}");
  }
  world.Delete(kDoomed);
  for (int left = kObjects; left > 0; --left) {
    world.Await(kNamespaces, "doomed", [&](const Value& object) {
      return ToJson(object).find(" has " + std::to_string(left) + " ") != std::string::npos;
    });
    world.MergePatch(InDoomed("configmaps/c" + std::to_string(left)), "metadata: {finalizers: []}");
  }
  world.AwaitGone(kNamespaces, "doomed");
  CHECK(whole == 0);
  CHECK(lists < kObjects / 2);
}

}  // namespace
}  // namespace keelson::test
