// SPDX-License-Identifier: Apache-2.0
//
// A program of its own, so that what it links can be looked at.
#include <algorithm>
#include <random>
#include <set>

#include "gizmo.pb.h"
#include "keelson/controlplane/extensions.h"
#include "keelson/server/server.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

std::set<std::string> CoreResources(const RestClient& api) {
  std::set<std::string> names;
  const Answer list = api.Get("/api/v1");
  for (const Value& resource : list["resources"].as_array())
    names.insert(resource["name"].as_string());
  return names;
}

TEST_CASE("the parts of a control plane work together in any order") {
  std::vector<Extension> parts = {Rbac(),    Namespaces(),       Events(),
                                  Secrets(), GarbageCollector(), CustomResources()};
  std::ranges::shuffle(parts, std::mt19937(GENERATE(range(0U, 12U))));
  const Server server =
      Ok(Server::Create({.resources = {Resource<servertest::Gizmo>()}, .extensions = parts}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient api(server.Connect());
  const std::string gizmos = "/apis/example.com/v1/namespaces/team/gizmos";
  const std::string secrets = "/api/v1/namespaces/team/secrets";
  const std::string dials = "/apis/dials.example.com/v1/namespaces/team/dials";

  CHECK(CoreResources(api) == std::set<std::string>{"events", "namespaces", "namespaces/finalize",
                                                    "namespaces/status", "secrets"});
  CHECK(api.Post(gizmos, "metadata: {name: g}").code == 404);
  CHECK(api.Create("/api/v1/namespaces", "metadata: {name: team}")["status"]["phase"] == "Active");
  const std::string uid = api.Create(gizmos, "metadata: {name: g}")["metadata"]["uid"].as_string();
  const Value secret = api.Create(secrets,
                                  "{metadata: {name: s, ownerReferences: [{apiVersion: "
                                  "example.com/v1, kind: Gizmo, name: g, uid: " +
                                      uid + "}]}, stringData: {a: b}}");
  CHECK((secret["type"] == "Opaque" && secret["data"]["a"] == "Yg=="));
  api.Create("/api/v1/namespaces/team/events",
             "{metadata: {name: e}, involvedObject: {namespace: team}, message: hello}");
  CHECK(api.Get("/apis/events.k8s.io/v1/namespaces/team/events/e")["note"] == "hello");

  const RestClient ann(server.Connect({.name = "ann"}));
  CHECK(ann.Get(secrets).code == 403);
  api.Create("/apis/rbac.authorization.k8s.io/v1/namespaces/team/rolebindings",
             "{metadata: {name: b}, roleRef: {kind: ClusterRole, name: edit}, subjects: [{kind: "
             "User, name: ann}]}");
  CHECK(ann.Get(secrets).code == 200);

  api.Delete(gizmos + "/g");
  CHECK(api.Awaits(secrets + "/s", 404));

  api.Create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", R"({
    metadata: {name: dials.dials.example.com},
    spec: {group: dials.example.com, scope: Namespaced, names: {plural: dials, kind: Dial}, versions: [
      {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}})");
  REQUIRE(api.Awaits(dials, 200));
  api.Create(dials, "{apiVersion: dials.example.com/v1, kind: Dial, metadata: {name: d}}");
  api.Delete("/api/v1/namespaces/team");
  CHECK(api.Awaits("/api/v1/namespaces/team", 404));
  CHECK(api.Get(dials)["items"].as_array().empty());
}

TEST_CASE("each part of a control plane works alone") {
  const auto alone = [](const Extension& part) {
    Server server =
        Ok(Server::Create({.resources = {Resource<servertest::Gizmo>()}, .extensions = {part}}));
    REQUIRE_OK(server.WaitUntilReady(TestContext()));
    return server;
  };
  const std::string gizmos = "/apis/example.com/v1/namespaces/a/gizmos";

  CHECK(CoreResources(RestClient(alone(Secrets()).Connect())) == std::set<std::string>{"secrets"});
  CHECK(CoreResources(RestClient(alone(ConfigMaps()).Connect())) ==
        std::set<std::string>{"configmaps"});
  CHECK(RestClient(alone(Leases()).Connect())
            .Post("/apis/coordination.k8s.io/v1/namespaces/a/leases",
                  "{metadata: {name: l}, spec: {leaseDurationSeconds: 0}}")
            .code == 422);

  const Server collecting = alone(GarbageCollector());
  const RestClient api(collecting.Connect());
  api.Create(gizmos,
             "metadata: {name: g, ownerReferences: [{apiVersion: example.com/v1, kind: Gizmo, "
             "name: gone, uid: u}]}");
  CHECK(api.Awaits(gizmos + "/g", 404));

  const Server deleting = alone(Namespaces());
  const RestClient admin(deleting.Connect());
  admin.Create("/api/v1/namespaces", "metadata: {name: a}");
  admin.Create(gizmos, "metadata: {name: g}");
  admin.Delete("/api/v1/namespaces/a");
  CHECK(admin.Awaits("/api/v1/namespaces/a", 404));
  CHECK(admin.Get(gizmos + "/g").code == 404);
}

}  // namespace
}  // namespace keelson::test
