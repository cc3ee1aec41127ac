// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/placing_rig.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/controllers/scheduler.h"
#include "keelson/controllers/volumes.h"
#include "keelson/meta/errors.h"

namespace keelson::test {
namespace {

using core::v1::Node;
using core::v1::PersistentVolumeClaim;
using core::v1::Pod;

constexpr char kByHost[] = "kubernetes.io/hostname";
constexpr char kForConsumer[] = "volumeBindingMode: WaitForFirstConsumer";

std::string RequiredOf(const std::string& sort, const std::string& app, const std::string& key,
                       const std::string& more = "") {
  return absl::StrCat("affinity: {", sort, ": {requiredDuringSchedulingIgnoredDuringExecution: [",
                      "{labelSelector: {matchLabels: {app: ", app, "}}, topologyKey: ", key, ", ",
                      more, "}]}}");
}

std::string SpreadOverZones(const std::string& more = "") {
  return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: "
         "DoNotSchedule, labelSelector: {matchLabels: {app: db}}, " +
         more + "}]";
}

std::string LocalTo(const std::string& node) {
  return absl::StrCat("storageClassName: local, nodeAffinity: {required: {nodeSelectorTerms: ",
                      "[{matchExpressions: [{key: ", kByHost, ", operator: In, values: [", node,
                      "]}]}]}}");
}

// node-0 and node-1 are in the zone a, and node-2 in b.
struct ZonedRig : PlacingRig {
  ZonedRig() {
    Label("node-0", "zone: a");
    Label("node-1", "zone: a");
    Label("node-2", "zone: b");
  }
};

// With a scheduler of the test's own, whose requests are recorded and can be made to fail.
struct OwnSchedulerRig : PlacingRig {
  OwnSchedulerRig()
      : PlacingRig({.nodes = 2, .manual_clock = true, .disabled_controllers = {"scheduler"}}) {}
};

TEST_CASE("anti-affinity gives each pod a node of its own, and the rest wait for one") {
  const PlacingRig rig;
  std::set<std::string> nodes;
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    rig.AddPod(name, "app: db", RequiredOf("podAntiAffinity", "db", kByHost));
    nodes.insert(rig.Place(name));
  }
  CHECK(nodes == std::set<std::string>{"node-0", "node-1", "node-2",
                                       "0/3 nodes are available: 3 node(s) didn't match pod "
                                       "anti-affinity rules."});
  CHECK(rig.Reasons("a").contains("Scheduled"));
  CHECK(rig.Reasons("d") == std::set<std::string>{"FailedScheduling"});

  rig.Kill("b");
  CHECK(rig.Place("d") == "node-1");
  CHECK_THAT(rig.Place("e"), Contains("anti-affinity"));
}

TEST_CASE("a pod's anti-affinity keeps off those that have none, until they are relabelled") {
  const ZonedRig rig;
  rig.AddPod("shy", "", "nodeName: node-0, " + RequiredOf("podAntiAffinity", "web", "zone"));
  rig.AddPod("web", "app: web", "nodeSelector: {zone: a}");
  CHECK_THAT(rig.Place("web"), Contains("2 node(s) didn't satisfy existing pods anti-affinity"));
  rig.Patch<Pod>("web", "{metadata: {labels: {app: other}}}");
  CHECK(rig.Place("web") == "node-1");
}

TEST_CASE("affinity waits for its pod, unless it is the first of a group that matches itself") {
  const ZonedRig rig;
  rig.AddPod("cache", "", RequiredOf("podAffinity", "db", "zone"));
  CHECK_THAT(rig.Place("cache"), Contains("3 node(s) didn't match pod affinity rules"));
  rig.AddPod("first", "app: db",
             "nodeSelector: {zone: b}, " + RequiredOf("podAffinity", "db", "zone"));
  rig.AddPod("second", "app: db", RequiredOf("podAffinity", "db", "zone"));
  for (const char* name : {"first", "second", "cache"}) CHECK(rig.Place(name) == "node-2");

  rig.AddPod("follower", "", RequiredOf("podAffinity", "new", kByHost));
  rig.Patch<Pod>("first", "{metadata: {labels: {app: new}}}");
  CHECK(rig.Place("follower") == "node-2");

  rig.AddPod("keyless", "app: own", RequiredOf("podAffinity", "own", "rack"));
  CHECK_THAT(rig.Place("keyless"), Contains("didn't match pod affinity rules"));
  rig.Label("node-1", "rack: r");
  CHECK(rig.Place("keyless") == "node-1");
}

TEST_CASE("affinity looks in its own namespace, or in those that it names or selects") {
  const PlacingRig rig;
  rig.Add<core::v1::Namespace>("{metadata: {name: far}}");
  rig.Add<Pod>(
      "{metadata: {name: db, namespace: far, labels: {app: db}},"
      " spec: {nodeName: node-2, containers: [{name: c, image: i}]}}");
  const auto near = [](const char* more) { return RequiredOf("podAffinity", "db", kByHost, more); };
  rig.AddPod("home", "", near(""));
  rig.AddPod("named", "", near("namespaces: [far]"));
  rig.AddPod("any", "", near("namespaceSelector: {}"));
  rig.AddPod("selected", "", near("namespaceSelector: {matchLabels: {team: x}}"));
  for (const char* name : {"named", "any"}) CHECK(rig.Place(name) == "node-2");
  for (const char* name : {"home", "selected"}) CHECK_THAT(rig.Place(name), Contains("affinity"));

  rig.Patch<core::v1::Namespace>("far", "{metadata: {labels: {team: x}}}");
  CHECK(rig.Place("selected") == "node-2");
}

TEST_CASE("a spread keeps its skew, and does not count a terminating pod") {
  const ZonedRig rig;
  rig.Patch<Node>("node-2", "{spec: {taints: [{key: t, effect: NoSchedule}]}}");
  rig.AddPod("a", "app: db", SpreadOverZones());
  rig.AddPod("b", "app: db", SpreadOverZones());
  CHECK_THAT(rig.Place("b"), Contains("2 node(s) didn't match pod topology spread constraints"));

  SECTION("a pod in the other zone makes room") { rig.AddPod("c", "app: db", "nodeName: node-2"); }
  SECTION("so does the start of a deletion") {
    rig.runtime("node-0").SetDown(true);
    rig.Remove<Pod>("a");
    CHECK(rig.Get<Pod>("a").metadata().has_deletion_timestamp());
  }
  CHECK(rig.Place("b").starts_with("node-"));
}

TEST_CASE("a spread's policies, minDomains and matchLabelKeys say what it counts") {
  const ZonedRig rig;
  rig.AddPod("old", "app: db, rev: one", "nodeName: node-0");
  const auto fits = [&](const std::string& spec) {
    rig.AddPod("new", "app: db, rev: two", spec);
    const bool placed = rig.Place("new").starts_with("node-");
    rig.Kill("new");
    return placed;
  };
  const std::string in_a = "nodeSelector: {zone: a}, ";
  CHECK(fits(in_a + SpreadOverZones()));
  CHECK_FALSE(fits(in_a + SpreadOverZones("nodeAffinityPolicy: Ignore")));
  CHECK_FALSE(fits(in_a + SpreadOverZones("minDomains: 2")));
  CHECK(fits(in_a + SpreadOverZones("minDomains: 2, matchLabelKeys: [rev]")));
  rig.Patch<Node>("node-2", "{spec: {taints: [{key: t, effect: NoSchedule}]}}");
  CHECK_FALSE(fits(SpreadOverZones()));
  CHECK(fits(SpreadOverZones("nodeTaintsPolicy: Honor")));
}

TEST_CASE("a pod counts for others' rules while its binding is on its way") {
  OwnSchedulerRig rig;
  rig.traffic().LoseReply({.resource = "pods/binding"});
  rig.traffic().Fail({.resource = "pods/binding"}, absl::InternalError("later"), {.nth = 2});
  for (const char* name : {"a", "b", "c"}) {
    rig.AddPod(name, "app: db", RequiredOf("podAntiAffinity", "db", kByHost));
  }
  REQUIRE_OK(AddScheduler(rig.manager()));
  CHECK(rig.Place("b").empty());
  CHECK_THAT(rig.Place("c"), Contains("2 node(s) didn't match pod anti-affinity rules"));
  rig.Run(absl::Minutes(1));
  CHECK(rig.Place("a") == "node-0");
  CHECK(rig.Place("b") == "node-1");
}

TEST_CASE("a binding that is refused says so, frees its room and is tried again") {
  OwnSchedulerRig rig;
  REQUIRE_OK(AddScheduler(rig.manager()));
  rig.traffic().Fail({.resource = "pods/binding"}, BadRequestError("not now"));
  rig.AddPod("a", "", "");
  CHECK_THAT(rig.Place("a"), Contains("not now"));
  rig.AddPod("b", "", "");
  CHECK(rig.Place("b") == "node-0");
  rig.Run(absl::Minutes(1));
  CHECK(rig.Place("a") == "node-1");
}

TEST_CASE("a scheduler that leads again does not act on what it had reserved") {
  OwnSchedulerRig rig;
  rig.Start([](Manager& manager) { REQUIRE_OK(AddScheduler(manager)); },
            {.manager = {.leader_election = LeaderElectionOptions{.name = "lead"}}});
  rig.traffic().Fail({.resource = "pods/binding"}, absl::InternalError("later"), {.times = 1000});
  rig.AddPod("a", "", RequiredOf("podAntiAffinity", "db", kByHost));
  rig.Patch<coordination::v1::Lease>("lead", "{spec: {holderIdentity: other}}");
  rig.Run(absl::Seconds(12));
  rig.traffic().ClearFaults();
  rig.AddPod("db", "app: db", "nodeName: node-0");
  CHECK(rig.Place("a").empty());
  rig.Run(absl::Minutes(1));
  CHECK(rig.Place("a") == "node-1");
}

TEST_CASE("claims, volumes, classes and namespaces are not watched until a pod needs them") {
  OwnSchedulerRig rig;
  REQUIRE_OK(AddScheduler(rig.manager()));
  AddEphemeralVolumeController(rig.manager());
  const auto watched = [&] {
    std::set<std::string> resources;
    for (const char* resource :
         {"persistentvolumeclaims", "persistentvolumes", "storageclasses", "namespaces"}) {
      if (!rig.traffic().Requests({"watch", resource}).empty()) resources.insert(resource);
    }
    return resources;
  };
  rig.AddPod("plain", "app: db", RequiredOf("podAntiAffinity", "db", kByHost));
  CHECK(rig.Place("plain") == "node-0");
  CHECK(watched().empty());
  rig.AddUser("user", "data");
  CHECK(watched().size() == 3);
}

TEST_CASE("a pod waits for its claim, and goes where the volume is") {
  const PlacingRig rig;
  rig.AddUser("db", "data");
  CHECK(rig.Place("db") == "0/3 nodes are available: persistentvolumeclaim \"data\" not found.");
  rig.AddClaim("data", "storageClassName: local");
  CHECK_THAT(rig.Place("db"), Contains("pod has unbound immediate PersistentVolumeClaims"));
  rig.AddVolume("disk", LocalTo("node-2"));
  CHECK(rig.Place("db") == "node-2");

  rig.AddUser("away", "data", absl::StrCat("nodeSelector: {", kByHost, ": node-0}"));
  CHECK_THAT(rig.Place("away"),
             Contains("1 node(s) didn't match PersistentVolume's node affinity"));
  rig.Remove<PersistentVolumeClaim>("data");
  CHECK_THAT(rig.Place("away"), Contains("persistentvolumeclaim \"data\" is being deleted"));
}

TEST_CASE("a ReadWriteOncePod claim has one pod at a time") {
  const PlacingRig rig;
  rig.AddClaim("data", "", "1Gi", "ReadWriteOncePod");
  rig.AddUser("first", "data");
  rig.AddUser("second", "data");
  CHECK_THAT(rig.Place("second"), Contains("ReadWriteOncePod"));
  rig.Kill("first");
  CHECK(rig.Place("second") == "node-0");
}

TEST_CASE("the first consumer picks the smallest volume that its node can reach") {
  const PlacingRig rig;
  rig.AddClass("local", kForConsumer, "kubernetes.io/no-provisioner");
  rig.AddVolume("small", LocalTo("node-1"));
  rig.AddVolume("middle", LocalTo("node-2"), "2Gi");
  rig.AddVolume("large", LocalTo("node-2"), "3Gi");
  const std::string on_2 = absl::StrCat("nodeSelector: {", kByHost, ": node-2}");
  for (const char* name : {"a", "b", "c"}) {
    rig.AddClaim(name, "storageClassName: local");
    CHECK(rig.Reasons(name) == std::set<std::string>{"WaitForFirstConsumer"});
    rig.AddUser(name, name, on_2);
  }
  CHECK(rig.ClaimState("a") == "Bound middle");
  CHECK(rig.ClaimState("b") == "Bound large");
  CHECK_THAT(rig.Place("c"),
             Contains("1 node(s) didn't find available persistent volumes to bind"));
  CHECK(rig.Reasons("c").contains("WaitForPodScheduled"));
  rig.AddVolume("late", LocalTo("node-2"));
  CHECK(rig.Place("c") == "node-2");
}

TEST_CASE("a volume is provisioned on its first consumer's node, and keeps later pods there") {
  const ZonedRig rig;
  rig.AddClaim("data", "storageClassName: fast");
  rig.AddUser("first", "data");
  rig.AddClass("fast", absl::StrCat(kForConsumer, ", allowedTopologies: [{matchLabelExpressions: ",
                                    "[{key: zone, values: [b]}]}]"));
  CHECK(rig.Place("first") == "node-2");
  rig.AddUser("second", "data");
  CHECK(rig.Place("second") == "node-2");
}

TEST_CASE("a pod keeps its room while it is provisioned for, and moves if that is declined") {
  const PlacingRig rig({.nodes = 2, .manual_clock = true, .disabled_controllers = {"provisioner"}});
  const std::string key = "volume.kubernetes.io/selected-node";
  const auto selected = [&] {
    const auto claim = rig.Get<PersistentVolumeClaim>("data");
    return claim.metadata().annotations().contains(key) ? claim.metadata().annotations().at(key)
                                                        : "";
  };
  const auto decline = [&] {
    rig.Patch<PersistentVolumeClaim>("data", "{metadata: {annotations: {" + key + ": null}}}");
  };
  rig.AddClass("fast", kForConsumer);
  rig.AddClaim("data", "storageClassName: fast");
  rig.AddUser("db", "data", RequiredOf("podAntiAffinity", "web", kByHost));
  CHECK(selected() == "node-0");
  rig.AddPod("web", "app: web", absl::StrCat("nodeSelector: {", kByHost, ": node-0}"));
  CHECK_THAT(rig.Place("web"), Contains("existing pods anti-affinity"));

  SECTION("to the next node") {
    decline();
    CHECK(selected() == "node-1");
    CHECK(rig.Place("web") == "node-0");
    rig.Kill("web");
    decline();
    CHECK_THAT(rig.Place("db"), Contains("provisioning failed"));
    CHECK(selected().empty());
    rig.Run(absl::Minutes(1));
    CHECK(selected() == "node-0");
  }
  SECTION("or stays, once the volume is there") {
    rig.AddVolume("made", "storageClassName: fast, claimRef: {namespace: default, name: data}");
    CHECK(rig.Place("db") == "node-0");
  }
}

}  // namespace
}  // namespace keelson::test
