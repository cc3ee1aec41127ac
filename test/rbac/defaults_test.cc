// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "keelson/api/rbac/v1/types.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kRbacApi = "/apis/rbac.authorization.k8s.io/v1/";
const std::string kClusterRoles = kRbacApi + "clusterroles";
const std::string kWidgetRule = "{apiGroups: [example.com], resources: [widgets], verbs: [get]}";

bool HoldsRule(const RestClient& client, const std::string& role, const std::string& rule) {
  const Answer answer = client.Get(kClusterRoles + "/" + role);
  return std::ranges::count(answer["rules"].as_array(), Yaml(rule)) == 1;
}

TEST_CASE("a labelled role's rules reach view, edit and admin at once, and leave with it") {
  const Cluster cluster({.builtin = {.runs_controllers = true}});
  cluster.Create(kClusterRoles, R"({metadata: {name: widgets,
      labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [)" +
                                    kWidgetRule + "]}");
  for (const char* role : {"view", "edit", "admin"}) CHECK(HoldsRule(cluster, role, kWidgetRule));

  REQUIRE(cluster.Delete(kClusterRoles + "/widgets").code == 200);
  for (const char* role : {"view", "edit", "admin"}) CHECK(!HoldsRule(cluster, role, kWidgetRule));
}

TEST_CASE("without controllers no role aggregates, until a server with them starts") {
  const auto storage = MakeMemoryStorage();
  const Cluster bare({.server = {.storage = storage}});
  bare.Create(kClusterRoles, R"({metadata: {name: widgets,
      labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [)" +
                                 kWidgetRule + "]}");
  CHECK(!HoldsRule(bare, "view", kWidgetRule));

  const Cluster whole({.server = {.storage = storage}, .controllers = true});
  CHECK(HoldsRule(whole, "view", kWidgetRule));
}

TEST_CASE("an aggregating role holds just what it selects, once each, even in a cycle") {
  const Cluster cluster({.builtin = {.runs_controllers = true}});
  const std::string selects = "aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}";
  for (const std::string name : {"one", "two"}) {
    cluster.Create(kClusterRoles, "{metadata: {name: part-" + name + ", labels: {a: b}}, rules: [" +
                                      kWidgetRule + "]}");
    cluster.Create(kClusterRoles,
                   "{metadata: {name: " + name + ", labels: {a: b}}, " + selects + "}");
  }
  cluster.Create(kClusterRoles, "{metadata: {name: top}, " + selects +
                                    ", rules: [{nonResourceURLs: [/own], verbs: [get]}]}");

  for (const std::string name : {"one", "two", "top"}) {
    CHECK(cluster.Get(kClusterRoles + "/" + name)["rules"] == Yaml("[" + kWidgetRule + "]"));
  }
}

TEST_CASE("only one who holds everything, or may escalate, makes a role aggregate") {
  const Cluster cluster;
  cluster.Create(kClusterRoles, R"({metadata: {name: ann}, rules: [
      {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], verbs: [create]}]})");
  cluster.Create(kRbacApi + "clusterrolebindings", R"({metadata: {name: ann},
      roleRef: {kind: ClusterRole, name: ann}, subjects: [{kind: User, name: ann}]})");
  const RestClient ann = cluster.As({.name = "ann"});

  CHECK(ann.Post(kClusterRoles, "metadata: {name: a}").code == 201);
  CHECK(ann.Post(kClusterRoles,
                 "{metadata: {name: b}, aggregationRule: {clusterRoleSelectors: [{}]}}")
            .code == 403);
}

TEST_CASE("Kubernetes' components have their rights, and no others") {
  const Cluster cluster;
  const RestClient scheduler = cluster.As({.name = "system:kube-scheduler"});
  const std::string maps = "/api/v1/namespaces/kube-system/configmaps/";
  CHECK(scheduler.Get("/api/v1/nodes").code == 200);
  CHECK(scheduler.Get(maps + "extension-apiserver-authentication").code != 403);
  CHECK(scheduler.Get(maps + "other").code == 403);
  const RestClient jobs = cluster.As({.name = "system:serviceaccount:kube-system:job-controller"});
  CHECK(jobs.Get("/apis/batch/v1/jobs").code == 200);
  CHECK(jobs.Get("/api/v1/secrets").code == 403);
}

TEST_CASE("every default role and binding is valid, and is stored as a write would store it") {
  const Cluster cluster;
  for (const std::string plural :
       {"clusterroles", "clusterrolebindings", "roles", "rolebindings"}) {
    const Answer list = cluster.Get(kRbacApi + plural);
    REQUIRE(!list["items"].as_array().empty());
    for (const Value& item : list["items"].as_array()) {
      const Value& metadata = item["metadata"];
      const std::string place = metadata["namespace"].as_string();
      const std::string path = kRbacApi + (place.empty() ? "" : "namespaces/" + place + "/") +
                               plural + "/" + metadata["name"].as_string();
      INFO(path);
      CHECK(cluster.Put(path, item)["metadata"] == metadata);
    }
  }
}

TEST_CASE("a restart brings back a deleted default role, and keeps an edited one") {
  const auto storage = MakeMemoryStorage();
  const Cluster first({.server = {.storage = storage}});
  REQUIRE(
      first.MergePatch(kClusterRoles + "/system:aggregate-to-view", "rules: [" + kWidgetRule + "]")
          .code == 200);
  REQUIRE(first.Delete(kClusterRoles + "/view").code == 200);

  const Cluster second({.server = {.storage = storage}, .controllers = true});

  CHECK(second.Get(kClusterRoles + "/view")["rules"] == Yaml("[" + kWidgetRule + "]"));
}

// With a `view`, an `edit` and an `admin` that aggregate nothing, and that no one has edited.
std::shared_ptr<Storage> StorageWithPlainRoles() {
  const auto storage = MakeMemoryStorage();
  for (const std::string name : {"view", "edit", "admin"}) {
    const Value role = Yaml("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, " +
                            ("metadata: {name: " + name + ", uid: " + name + "}, ") +
                            "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}");
    Ok(storage->Put({}, "/registry/clusterroles/" + name, ToJson(role), {}));
  }
  return storage;
}

TEST_CASE("a stored view, edit and admin that no one has edited come to aggregate") {
  const Cluster cluster({.server = {.storage = StorageWithPlainRoles()}, .controllers = true});

  REQUIRE(
      cluster
          .MergePatch(kClusterRoles + "/system:aggregate-to-view", "rules: [" + kWidgetRule + "]")
          .code == 200);

  for (const char* role : {"view", "edit", "admin"}) CHECK(HoldsRule(cluster, role, kWidgetRule));
}

TEST_CASE("if a plain view, edit or admin was edited, none of them gains a right") {
  const std::string edited = GENERATE("view", "edit", "admin");
  const auto storage = StorageWithPlainRoles();
  const Server plain = Ok(Server::Create({.storage = storage,
                                          .resources = {{.kind = KindOf<rbac::v1::ClusterRole>()}},
                                          .api = {.scheme = BuiltinScheme()}}));
  const RestClient before(plain.Connect());
  REQUIRE(before.MergePatch(kClusterRoles + "/" + edited, "rules: [" + kWidgetRule + "]").code ==
          200);
  const Answer roles = before.Get(kClusterRoles);
  REQUIRE(roles["items"].as_array().size() == 3);

  const Cluster cluster({.server = {.storage = storage}, .controllers = true});

  for (const Value& role : roles["items"].as_array()) {
    const std::string path = kClusterRoles + "/" + role["metadata"]["name"].as_string();
    CHECK(cluster.Get(path)["rules"] == role["rules"]);
    REQUIRE(cluster.Delete(path).code == 200);
  }
  const Cluster restarted({.server = {.storage = storage}});
  CHECK(restarted.Get(kClusterRoles + "/" + edited).body.Find("aggregationRule") != nullptr);
}

}  // namespace
}  // namespace keelson::test
