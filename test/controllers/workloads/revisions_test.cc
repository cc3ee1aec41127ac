// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/sets_rig.h"

namespace keelson::test {
namespace {

using apps::v1::ControllerRevision;
using apps::v1::DaemonSet;
using apps::v1::StatefulSet;

// The name and the data are those that kube-controller-manager 1.34 gave this set.
TEST_CASE("a StatefulSet's revision has the bytes and the name that Kubernetes gives it") {
  const SetsRig rig;
  rig.Add<StatefulSet>(R"(
    metadata: {name: db, annotations: {kubernetes.io/change-cause: first}}
    spec:
      replicas: 0
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {z: "1", app: db}, annotations: {h: "<a>&é\u2028\b\f\x7f\x01😀"}}
        spec:
          nodeSelector: {sets: a}
          terminationGracePeriodSeconds: 9007199254740993
          volumes: [{name: e, emptyDir: {}}, {name: data, emptyDir: {}}]
          containers:
          - name: c
            image: i
            securityContext: {runAsUser: 2147483647}
            readinessProbe: {httpGet: {port: 80}}
            resources: {limits: {cpu: 0.5, memory: 1024Mi}}
          - {name: d, image: j})");

  const auto revision = rig.Get<ControllerRevision>("db-77f64666bc");
  CHECK(revision.data().raw().starts_with(
      R"({"spec":{"template":{"$patch":"replace","metadata":{"annotations":{"h":"\u003ca\u003e)"));
  CHECK(revision.metadata().labels().at("controller.kubernetes.io/hash") == "77f64666bc");
  CHECK(revision.metadata().annotations().at("kubernetes.io/change-cause") == "first");
}

template <typename Set>
void CheckRollbackAndLimit() {
  const SetsRig rig;
  rig.AddSet<Set>("a", "revisionHistoryLimit: 2");
  rig.SetImage<Set>("a", "v2");
  rig.SetImage<Set>("a", "v3");
  CHECK(rig.History() == "1:v1 2:v2 3:v3");
  rig.SetImage<Set>("a", "v1");
  CHECK(rig.History() == "2:v2 3:v3 4:v1");
  rig.SetImage<Set>("a", "v4");
  CHECK(rig.History() == "3:v3 4:v1 5:v4");

  rig.Patch<Set>(
      "a",
      "{spec: {revisionHistoryLimit: 0, updateStrategy: {type: OnDelete, rollingUpdate: null}}}");
  rig.SetImage<Set>("a", "v5");
  rig.SetImage<Set>("a", "v6");
  CHECK(rig.History() == "5:v4 7:v6");
}

TEST_CASE("a rollback reuses its revision, and the limit spares those that pods are of") {
  CheckRollbackAndLimit<StatefulSet>();
  CheckRollbackAndLimit<DaemonSet>();
}

// With an empty timestamp, and without the fields that get defaults.
void AddAncientRevision(const SetsRig& rig) {
  rig.Add<ControllerRevision>(R"(
    metadata: {name: a-old, labels: {app: a, controller-revision-hash: old}}
    revision: 7
    data: {spec: {template: {$patch: replace, metadata: {creationTimestamp: null, labels: {app: a}},
                             spec: {containers: [{name: c, image: v1}]}}}})");
}

TEST_CASE("the revision of an older Kubernetes is adopted, and no other is made") {
  const SetsRig rig;
  AddAncientRevision(rig);
  std::string label = "a-old";
  if (GENERATE(true, false)) {
    rig.AddSet<StatefulSet>("a");
  } else {
    rig.AddSet<DaemonSet>("a");
    label = "old";
  }
  CHECK(rig.History() == "7:v1");
  CHECK(rig.Get<ControllerRevision>("a-old").metadata().owner_references_size() == 1);
  CHECK_FALSE(rig.All<core::v1::Pod>("controller-revision-hash=" + label).empty());
}

template <typename Set>
void CheckCollision() {
  const SetsRig rig;
  rig.AddSet<Set>("a");
  const std::string name = rig.All<ControllerRevision>().at(0).metadata().name();
  rig.Remove<Set>("a");
  rig.Add<ControllerRevision>("{metadata: {name: $name}, revision: 9, data: {other: 1}}",
                              {{"name", name}});
  rig.AddSet<Set>("a");
  CHECK(rig.Get<Set>("a").status().collision_count() == 1);
  CHECK(rig.History() == "1:v1");
  CHECK(rig.Get<ControllerRevision>(name).metadata().owner_references().empty());
}

TEST_CASE("a revision whose name is taken counts a collision and gets another") {
  CheckCollision<StatefulSet>();
  CheckCollision<DaemonSet>();
}

TEST_CASE("a revision that is deleted comes back, and no pod restarts") {
  const SetsRig rig;
  rig.AddSet<StatefulSet>("a");
  rig.AddSet<DaemonSet>("b");
  const std::set<std::string> before = rig.PodUids();
  for (const auto& revision : rig.All<ControllerRevision>()) {
    rig.Remove<ControllerRevision>(revision.metadata().name());
  }
  CHECK(rig.All<ControllerRevision>().size() == 2);
  CHECK(rig.PodUids() == before);
}

TEST_CASE("two revisions of one DaemonSet's template become one, and no pod restarts") {
  const SetsRig rig;
  rig.AddSet<DaemonSet>("a");
  const std::set<std::string> before = rig.PodUids();
  ControllerRevision twin = New<ControllerRevision>("a-twin");
  *twin.mutable_data() = rig.All<ControllerRevision>().at(0).data();
  twin.set_revision(2);
  (*twin.mutable_metadata()->mutable_labels())["app"] = "a";
  REQUIRE_OK(rig.ApiOf<ControllerRevision>().Create(rig.context(), twin));

  CHECK(rig.History() == "2:v1");
  CHECK(rig.All<core::v1::Pod>("controller-revision-hash=a-twin").size() == 3);
  CHECK(rig.PodUids() == before);
}

TEST_CASE("a set whose revision is refused says so, and goes on once it is allowed") {
  const SetsRig rig;
  rig.Apply(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default},"
      " spec: {hard: {count/controllerrevisions.apps: 0}}}");
  rig.Rest();
  rig.AddSet<StatefulSet>("a");
  CHECK(rig.WasTold("a", "exceeded quota"));
  rig.Patch<StatefulSet>("a", "{spec: {replicas: 2}}");
  CHECK(rig.PodUids().empty());

  rig.Apply(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default},"
      " spec: {hard: {count/controllerrevisions.apps: 1}}}");
  rig.Run(absl::Seconds(1));
  CHECK(rig.PodUids().size() == 2);
}

}  // namespace
}  // namespace keelson::test
