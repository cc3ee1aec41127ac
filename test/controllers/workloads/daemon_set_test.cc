// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/sets_rig.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/base/metrics.h"
#include "keelson/controllers/sets.h"

namespace keelson::test {
namespace {

using apps::v1::DaemonSet;
using core::v1::Node;
using core::v1::Pod;

// Its DaemonSet is called "agent".
struct DaemonRig : SetsRig {
  using SetsRig::SetsRig;

  void Begin(const std::string& spec = "", const std::string& pod_spec = "") const {
    AddSet<DaemonSet>("agent", spec, pod_spec);
  }
  void Roll(const std::string& image) const { SetImage<DaemonSet>("agent", image); }
  apps::v1::DaemonSetStatus Status() const { return Get<DaemonSet>("agent").status(); }
  void Taint(const std::string& node, const std::string& effect) const {
    Patch<Node>(node, "{spec: {taints: [{key: own, effect: " + effect + "}]}}");
  }

  // "0:v1 1:v1 1:v2?", by node, where "?" is not ready.
  std::string Daemons() const {
    std::multiset<std::string> daemons;
    for (const Pod& pod : All<Pod>()) {
      const auto& required = pod.spec()
                                 .affinity()
                                 .node_affinity()
                                 .required_during_scheduling_ignored_during_execution();
      daemons.insert(required.node_selector_terms(0).match_fields(0).values(0).substr(5) + ":" +
                     pod.spec().containers(0).image() +
                     (IsConditionTrue(pod.status().conditions(), "Ready") ? "" : "?"));
    }
    std::string text;
    for (const std::string& daemon : daemons) text += (text.empty() ? "" : " ") + daemon;
    return text;
  }
};

TEST_CASE("a DaemonSet follows the nodes' labels and taints") {
  const DaemonRig rig;
  rig.Patch<Node>("node-0", "{spec: {unschedulable: true}}");
  rig.Taint("node-2", "NoSchedule");
  rig.Begin("",
            "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
            " {nodeSelectorTerms: [{matchExpressions: [{key: bare, operator: DoesNotExist}]}]}}}");
  CHECK(rig.Daemons() == "0:v1 1:v1");

  rig.Taint("node-2", "PreferNoSchedule");
  rig.Taint("node-1", "NoSchedule");
  CHECK(rig.Daemons() == "0:v1 1:v1 2:v1");
  CHECK(rig.Status().desired_number_scheduled() == 2);
  CHECK(rig.Status().number_misscheduled() == 1);

  rig.Taint("node-1", "NoExecute");
  rig.Patch<Node>("node-0", "{metadata: {labels: {bare: ''}}}");
  CHECK(rig.Daemons() == "2:v1");
  CHECK(rig.Status().number_misscheduled() == 0);
  CHECK(rig.Status().number_available() == 1);
}

TEST_CASE("a daemon comes with its node, and goes with it if it was not bound") {
  const DaemonRig rig;
  rig.Begin("", "schedulerName: none, tolerations: [{operator: Exists}]");
  rig.Add<Node>("{metadata: {name: node-9}}");
  CHECK(rig.Daemons() == "0:v1? 1:v1? 2:v1? 9:v1?");
  rig.Remove<Node>("node-9");
  CHECK(rig.Daemons() == "0:v1? 1:v1? 2:v1?");
  CHECK(rig.Status().number_unavailable() == 3);
}

TEST_CASE("of two daemons on a node the elder stays") {
  const DaemonRig rig;
  rig.Begin("", "nodeName: node-1");
  const std::set<std::string> before = rig.PodUids();
  CHECK(before.size() == 1);
  rig.Add<Pod>(
      "{metadata: {name: a, labels: {app: agent}}, spec: {nodeName: node-1, containers: [{name: c, "
      "image: v1}]}}");
  CHECK(rig.PodUids() == before);
}

TEST_CASE("a node's failed daemons are replaced with a pause that doubles") {
  const DaemonRig rig;
  rig.Begin(GENERATE("", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}"),
            "schedulerName: none, nodeSelector: {kubernetes.io/hostname: node-0}");
  const auto only = [&] {
    const std::vector<Pod> pods = rig.All<Pod>();
    REQUIRE(pods.size() == 1);
    return pods.front();
  };
  rig.FailPod(only().metadata().name());
  CHECK(rig.Reasons("agent").contains("FailedDaemonPod"));
  for (const int seconds : {1, 2, 4}) {
    REQUIRE(only().status().phase() == "Pending");
    rig.FailPod(only().metadata().name());
    rig.Run(absl::Seconds(seconds) - absl::Milliseconds(1));
    CHECK(only().status().phase() == "Failed");
    rig.Run(absl::Milliseconds(1));
  }
  CHECK(only().status().phase() == "Pending");
}

TEST_CASE("a DaemonSet's update keeps to maxUnavailable and minReadySeconds") {
  const DaemonRig rig;
  rig.Begin("minReadySeconds: 10, updateStrategy: {rollingUpdate: {maxUnavailable: 34%}}");
  rig.Run(absl::Seconds(10));
  rig.Roll("v2");
  rig.Run(absl::Seconds(9));
  CHECK(rig.Daemons() == "0:v2 1:v2 2:v1");
  CHECK(rig.Status().updated_number_scheduled() == 2);
  CHECK(rig.Status().number_ready() == 3);
  CHECK(rig.Status().number_unavailable() == 2);
  rig.Run(absl::Seconds(1));
  CHECK(rig.All<Pod>("pod-template-generation=2").size() == 3);
}

TEST_CASE("a broken template costs a DaemonSet one node, or with a surge none") {
  const bool surges = GENERATE(true, false);
  const DaemonRig rig;
  rig.Script("bad", {.pull_error = absl::NotFoundError("no such image")});
  rig.Begin(surges ? "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}" : "");
  rig.Roll("bad");
  CHECK(rig.Daemons() == (surges ? "0:bad? 0:v1 1:v1 2:v1" : "0:bad? 1:v1 2:v1"));
  CHECK(rig.Status().number_available() == (surges ? 3 : 2));
  rig.Roll("v2");
  CHECK(rig.Daemons() == "0:v2 1:v2 2:v2");
}

TEST_CASE("under OnDelete only a deleted daemon is updated") {
  const DaemonRig rig;
  rig.Begin("updateStrategy: {type: OnDelete}");
  rig.Roll("v2");
  CHECK(rig.Daemons() == "0:v1 1:v1 2:v1");
  rig.Remove<Pod>(rig.All<Pod>().at(0).metadata().name());
  CHECK(rig.Status().updated_number_scheduled() == 1);
}

TEST_CASE("a DaemonSet that is refused its pods says so, and has a status") {
  const DaemonRig rig;
  rig.Apply(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default},"
      " spec: {hard: {pods: 2}}}");
  rig.Rest();
  rig.Begin();
  CHECK(rig.WasTold("agent", "exceeded quota"));
  CHECK(rig.Status().number_ready() == 2);
  CHECK(rig.Status().desired_number_scheduled() == 3);
}

TEST_CASE("a node's heartbeat does not wake a DaemonSet") {
  DaemonRig rig({.nodes = 1, .manual_clock = true, .disabled_controllers = {"daemonset"}});
  AddDaemonSetController(rig.manager());
  rig.Begin("", "schedulerName: none");
  const auto turns = Ok(rig.client().options().metrics->MakeCounter(
      "controller_runtime_reconcile_total", "Reconciles, by result.",
      {{"controller", "daemonset"}, {"result", "success"}}));
  const double before = turns->value();
  rig.PatchStatus<Node>("node-0", "{status: {nodeInfo: {bootID: other}}}");
  rig.Run(absl::Minutes(10));
  CHECK(turns->value() == before);
  rig.Patch<Node>("node-0", "{metadata: {labels: {a: b}}}");
  CHECK(turns->value() > before);
}

}  // namespace
}  // namespace keelson::test
