// SPDX-License-Identifier: Apache-2.0
//
// When a custom resource is served, and how that ends.
#include "crd/widgets.h"
#include "keelson/base/json.h"
#include "keelson/storage/memory.h"

namespace keelson::test {
namespace {

constexpr const char* kCrdKeys = "/registry/apiextensions.k8s.io/customresourcedefinitions/";

TEST_CASE("a definition is served by every server on its storage, and is kept as v1beta1") {
  const std::shared_ptr<Storage> storage = MakeMemoryStorage({});
  Cluster first({.server = {.storage = storage}});
  const Cluster second({.server = {.storage = storage}});
  Define(first, WidgetCrd());
  first.Create(kWidgetsPath, WidgetYaml("{}"));
  CHECK(second.Get(kWidgetCrdPath)["spec"]["versions"] == WidgetCrd()["spec"]["versions"]);
  CHECK(second.Get(kWidgetPath).code == 200);

  const Context ctx = TestContext();
  const Value stored =
      Ok(ParseJson(Ok(storage->Get(ctx, kCrdKeys + std::string("widgets.example.com")))->value));
  CHECK(stored["apiVersion"] == "apiextensions.k8s.io/v1beta1");
  CHECK(stored["spec"]["validation"] == WidgetCrd()["spec"]["versions"].as_array()[0]["schema"]);
  CHECK(Ok(storage->Get(ctx, "/registry/example.com/widgets/default/a")) != nullptr);

  REQUIRE_OK(storage->Put(ctx, kCrdKeys + std::string("broken.example.com"), "{", {}));
  CHECK(Cluster({.server = {.storage = storage}}).Get(kWidgetPath).code == 200);
}

TEST_CASE("a watch outlasts a new label on its definition, and ends with a new schema") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  TextWatch watch(cluster, kWidgetsPath);
  REQUIRE(cluster.MergePatch(kWidgetCrdPath, "{metadata: {labels: {a: b}}}").code == 200);
  cluster.Create(kWidgetsPath, WidgetYaml("{}"));
  CHECK(watch.Sees("ADDED"));
  Redefine(cluster, WidgetCrd("{type: object}"));
  CHECK_FALSE(watch.Sees("ERROR"));
}

TEST_CASE("a deleted definition takes no new objects, and goes with the last of them") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  cluster.Create(kWidgetsPath, WidgetYaml("{}", "{name: a, finalizers: [example.com/hold]}"));
  TextWatch definitions(cluster, kCrdsPath);
  TextWatch widgets(cluster, kWidgetsPath);
  REQUIRE(cluster.Delete(kWidgetCrdPath).code == 200);
  CHECK(cluster.Post(kWidgetsPath, WidgetYaml("{}", "{name: b}")).code == 403);
  REQUIRE(definitions.Sees("InstanceDeletionInProgress"));
  REQUIRE(cluster.MergePatch(kWidgetPath, "{metadata: {finalizers: null}}").code == 200);
  REQUIRE(definitions.Sees("DELETED"));
  CHECK(cluster.Get(kWidgetsPath).code == 404);
  CHECK(widgets.Sees("DELETED"));
  CHECK_FALSE(widgets.Sees("ERROR"));
}

TEST_CASE("a definition whose kind is taken is established once that is free") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  Value rival = WidgetCrd();
  rival.Ensure("metadata").Ensure("name") = "gadgets.example.com";
  rival.Ensure("spec").Ensure("names").Ensure("plural") = "gadgets";
  Define(cluster, rival, "ListKindConflict");
  CHECK(cluster.Get("/apis/example.com/v1/gadgets").code == 404);
  TextWatch watch(cluster, kCrdsPath);
  REQUIRE(cluster.Delete(kWidgetCrdPath).code == 200);
  REQUIRE(watch.Sees("DELETED"));
  REQUIRE(watch.Sees("MODIFIED"));
  CHECK(cluster.Get("/apis/example.com/v1/gadgets").code == 200);
}

TEST_CASE("a definition can neither displace a built-in resource nor delete its objects") {
  Cluster cluster;
  const std::string leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  cluster.Create(leases, "{metadata: {name: a}}");
  Value crd = WidgetCrd();
  crd.Ensure("metadata") = Yaml("{name: leases.coordination.k8s.io}");
  crd.Ensure("spec").Ensure("group") = "coordination.k8s.io";
  crd.Ensure("spec").Ensure("names").Ensure("plural") = "leases";
  CHECK(cluster.Send("POST", kCrdsPath, crd).code == 422);
  crd.Ensure("metadata").Ensure("annotations") = Yaml("{api-approved.kubernetes.io: unapproved}");
  Define(cluster, crd, "PluralConflict");
  TextWatch watch(cluster, kCrdsPath);
  REQUIRE(cluster.Delete(kCrdsPath + std::string("/leases.coordination.k8s.io")).code == 200);
  REQUIRE(watch.Sees("DELETED"));
  CHECK(cluster.Get(leases + "/a")["kind"] == "Lease");
}

TEST_CASE("versions show the same objects, each with its own subresources and warning") {
  Cluster cluster;
  Value crd = WidgetCrd();
  const Value other = WidgetCrd(kAnyFields, R"({name: v2, storage: false, deprecated: true,
      subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}})");
  crd.Ensure("spec")
      .Ensure("versions")
      .mutable_array()
      .push_back(other["spec"]["versions"].as_array()[0]);
  Define(cluster, crd);
  cluster.Create(kWidgetsPath, WidgetYaml("{size: 1}"));
  const std::string in_v2 = "/apis/example.com/v2/namespaces/default/widgets/a";
  const Answer read = cluster.Get(in_v2);
  CHECK(read["apiVersion"] == "example.com/v2");
  CHECK(read.warnings.size() == 1);
  CHECK(cluster.MergePatch(in_v2 + "/scale", "{spec: {replicas: 4}}").code == 200);
  CHECK(cluster.MergePatch(in_v2 + "/status", "{spec: {size: 9}, status: {size: 2}}").code == 200);
  CHECK(cluster.Get(kWidgetPath)["spec"] == Yaml("{size: 4}"));
  CHECK(cluster.Get(kWidgetPath)["status"] == Yaml("{size: 2}"));
  CHECK(cluster.Get(kWidgetPath + std::string("/status")).code == 404);
}

Answer ApplyWidget(const Cluster& cluster, const std::string& suffix, const std::string& yaml) {
  return cluster.Send("PATCH", kWidgetPath + suffix, Yaml(yaml), "application/apply-patch+yaml");
}

TEST_CASE("an apply refuses a null that a create would drop") {
  Cluster cluster;
  Define(cluster, WidgetCrd(R"({type: object, properties: {kept: {type: string, nullable: true},
      filled: {type: string, default: a}, plain: {type: string}}})"));
  CHECK(ApplyWidget(cluster, "?fieldManager=a", WidgetYaml("{plain: null}")).code == 422);
  CHECK(ApplyWidget(cluster, "?fieldManager=a", WidgetYaml("{kept: null, filled: null}"))["spec"] ==
        Yaml("{kept: null, filled: a}"));
}

TEST_CASE("an apply to the status conflicts over labels, and cannot change them") {
  Cluster cluster;
  Define(cluster, WidgetCrd(kAnyFields, "{subresources: {status: {}}}"));
  cluster.Create(kWidgetsPath, WidgetYaml("{}", "{name: a, labels: {tier: web}}"));
  const std::string widget = WidgetYaml("{}", "{name: a, labels: {tier: db}}");
  CHECK(ApplyWidget(cluster, "/status?fieldManager=b", widget).code == 409);
  CHECK(ApplyWidget(cluster, "/status?fieldManager=b&force=true", widget)["metadata"]["labels"] ==
        Yaml("{tier: web}"));
}

TEST_CASE("a patch can neither change nor remove the kind of a custom object") {
  Cluster cluster;
  Define(cluster, WidgetCrd());
  cluster.Create(kWidgetsPath, WidgetYaml("{}"));
  CHECK(cluster.MergePatch(kWidgetPath, "{kind: Other}").Causes() ==
        std::vector<std::string>{"Invalid kind"});
  CHECK(cluster.MergePatch(kWidgetPath, "{kind: null}").code == 422);
}

}  // namespace
}  // namespace keelson::test
