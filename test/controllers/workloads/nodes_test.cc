// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/rig.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/meta/time.h"

namespace keelson::test {
namespace {

using core::v1::Node;
using core::v1::Pod;
using TaintNames = std::set<std::string>;

// Beside node-0 it has the node `far`, whose agent the test plays, with the ready pod `guest`.
struct FarRig : Rig {
  explicit FarRig(int nodes = 1)
      : Rig({.nodes = nodes,
             .manual_clock = true,
             .enabled_controllers = {"node-lifecycle", "pod-garbage-collector"}}) {
    Add<Node>("{metadata: {name: far}, status: {conditions: [{type: Ready, status: 'True'}]}}");
    Add<Pod>("{metadata: {name: guest}, spec: {nodeName: far, containers: [{name: c, image: i}]}}");
    PatchStatus<Pod>("guest",
                     "{status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}");
  }

  void Renew(absl::Duration skew = {}) const {
    Apply(
        "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: far, namespace: "
        "kube-node-lease}, spec: {renewTime: '" +
        FormatRfc3339Micro(clock()->Now() + skew) + "'}}");
  }

  std::string Readiness(const std::string& node = "far") const {
    const Node seen = Get<Node>(node);
    return FindCondition(seen.status().conditions(), "Ready")->status();
  }

  TaintNames Taints(const std::string& node = "far") const {
    TaintNames names;
    const Node seen = Get<Node>(node);
    for (const auto& taint : seen.spec().taints()) {
      names.insert(taint.key().substr(taint.key().find('/') + 1) + ":" + taint.effect());
    }
    return names;
  }

  bool IsLeaving() const { return Get<Pod>("guest").metadata().has_deletion_timestamp(); }
};

TEST_CASE("a silent node is lost, and its pods go when their toleration is over") {
  const FarRig rig;
  rig.Run(absl::Seconds(49));
  CHECK(rig.Taints().empty());

  rig.Run(absl::Seconds(1));
  CHECK(rig.Readiness() == "Unknown");
  CHECK(rig.Taints() == TaintNames{"unreachable:NoExecute", "unreachable:NoSchedule"});
  CHECK_FALSE(IsConditionTrue(rig.Get<Pod>("guest").status().conditions(), "Ready"));
  CHECK(rig.Reasons("far").contains("NodeNotReady"));

  rig.Run(absl::Seconds(299));
  CHECK_FALSE(rig.IsLeaving());
  rig.Run(absl::Seconds(1));
  CHECK(rig.IsLeaving());
  CHECK(IsConditionTrue(rig.Get<Pod>("guest").status().conditions(), "DisruptionTarget"));

  rig.Patch<Node>(
      "far", "{spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}}");
  CHECK(rig.All<Pod>().empty());
}

TEST_CASE("a node that comes back in time keeps its pods") {
  const FarRig rig;
  rig.Run(absl::Minutes(5));
  rig.PatchStatus<Node>("far", "{status: {conditions: [{type: Ready, status: 'True'}]}}");
  CHECK(rig.Taints().empty());
  for (int i = 0; i < 12; ++i) {
    rig.Renew();
    rig.Run(absl::Seconds(10));
  }
  CHECK(rig.Readiness() == "True");
  CHECK_FALSE(rig.IsLeaving());
}

TEST_CASE("a node whose clock is wrong is judged by when it was heard") {
  const absl::Duration skew = GENERATE(absl::Hours(-1), absl::Hours(1));
  const FarRig rig;
  for (int i = 0; i < 12; ++i) {
    rig.Renew(skew);
    rig.Run(absl::Seconds(10));
    REQUIRE(rig.Readiness() == "True");
  }
  rig.Run(absl::Seconds(75));
  CHECK(rig.Readiness() == "Unknown");
}

TEST_CASE("a jump of the clock loses no simulated node") {
  const FarRig rig;
  rig.Advance(absl::Hours(24));
  CHECK(rig.Readiness() == "Unknown");
  CHECK(rig.Readiness("node-0") == "True");
  CHECK_FALSE(rig.Reasons("node-0").contains("NodeNotReady"));
}

TEST_CASE("nothing is evicted while no node is ready") {
  const FarRig rig(0);
  rig.Run(absl::Minutes(10));
  CHECK(rig.Taints() == TaintNames{"unreachable:NoSchedule"});
  CHECK_FALSE(rig.IsLeaving());

  rig.Add<Node>("{metadata: {name: up}, status: {conditions: [{type: Ready, status: 'True'}]}}");
  CHECK(rig.Taints().contains("unreachable:NoExecute"));
}

TEST_CASE("a node's taints follow its cordon and its conditions, and a user's stay") {
  const FarRig rig;
  rig.Patch<Node>("far", "{spec: {unschedulable: true, taints: [{key: a, effect: NoSchedule}]}}");
  rig.PatchStatus<Node>("far",
                        "{status: {conditions: [{type: Ready, status: 'False'},"
                        " {type: DiskPressure, status: 'True'}]}}");
  CHECK(rig.Taints() == TaintNames{"a:NoSchedule", "disk-pressure:NoSchedule",
                                   "not-ready:NoExecute", "not-ready:NoSchedule",
                                   "unschedulable:NoSchedule"});
}

TEST_CASE("a NoExecute taint evicts at once whoever does not tolerate it") {
  const FarRig rig;
  rig.Add<Pod>(
      "{metadata: {name: hardy}, spec: {nodeName: far, tolerations: [{key: a, operator: Exists}],"
      " containers: [{name: c, image: i}]}}");
  rig.Patch<Node>("far", "{spec: {taints: [{key: a, effect: NoExecute}]}}");
  CHECK(rig.IsLeaving());
  CHECK(rig.Reasons("guest").contains("TaintManagerEviction"));
  CHECK_FALSE(rig.Get<Pod>("hardy").metadata().has_deletion_timestamp());
}

TEST_CASE("the pods of a node that has gone are failed and removed") {
  const FarRig rig;
  rig.Patch<Pod>("guest", "{metadata: {finalizers: [example.com/hold]}}");
  rig.Remove<Node>("far");
  rig.Run(absl::Seconds(39));
  CHECK_FALSE(rig.IsLeaving());

  rig.Run(absl::Seconds(1));
  CHECK(rig.Get<Pod>("guest").status().phase() == "Failed");
  rig.Patch<Pod>("guest", "{metadata: {finalizers: null}}");
  CHECK(rig.All<Pod>().empty());
}

TEST_CASE("a simulated node that is deleted comes back, and keeps its pods") {
  const Rig rig({.nodes = 1, .manual_clock = true});
  rig.Add<Pod>("{metadata: {name: web}, spec: {containers: [{name: c, image: i}]}}");
  rig.Remove<Node>("node-0");
  rig.Run(absl::Minutes(2));
  CHECK(rig.Get<Pod>("web").status().phase() == "Running");
}

TEST_CASE("a pod is ready again when its simulated node's runtime is back") {
  const Rig rig({.nodes = 1, .manual_clock = true});
  rig.Add<Pod>("{metadata: {name: web}, spec: {containers: [{name: c, image: i}]}}");
  rig.runtime("node-0").SetDown(true);
  rig.Run(absl::Minutes(1));
  CHECK_FALSE(IsConditionTrue(rig.Get<Pod>("web").status().conditions(), "Ready"));
  rig.runtime("node-0").SetDown(false);
  rig.Run(absl::Minutes(1));
  CHECK(IsConditionTrue(rig.Get<Pod>("web").status().conditions(), "Ready"));
}

}  // namespace
}  // namespace keelson::test
