// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/disruption.h"

#include "controllers/workloads/deployment_rig.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"

namespace keelson::test {
namespace {

using core::v1::Pod;
using policy::v1::PodDisruptionBudget;

struct BudgetRig : DeploymentRig {
  using DeploymentRig::DeploymentRig;

  void AddBudget(const std::string& spec,
                 const std::string& selector = "{matchLabels: {app: web}}") const {
    Add<PodDisruptionBudget>("{metadata: {name: guard}, spec: {" + spec +
                             ", selector: " + selector + "}}");
  }
  void AddPod(const std::string& name, const std::string& metadata = "") const {
    Add<Pod>("{metadata: {" + metadata + "name: " + name +
             ", labels: {app: web}}, spec: {containers: [{name: c, image: v1}]}}");
  }
  // With two pods.
  void AddOwner(const std::string& api_version, const std::string& kind,
                const std::string& spec) const {
    const std::string type = "apiVersion: " + api_version + ", kind: " + kind;
    Apply("{" + type + ", metadata: {name: boss}, spec: {" + spec + "}}");
    const Unstructured boss =
        Ok(Await(GroupVersionKind::From(api_version, kind), {"default", "boss"}));
    for (const char* name : {"a", "b"}) {
      AddPod(name, "ownerReferences: [{" + type +
                       ", name: boss, controller: true, uid: " + boss.metadata().uid() + "}], ");
    }
  }

  policy::v1::PodDisruptionBudgetStatus Status() const {
    return Get<PodDisruptionBudget>("guard").status();
  }
  // Expected, desired, healthy and allowed.
  std::vector<int> Counts() const {
    const auto status = Status();
    return {status.expected_pods(), status.desired_healthy(), status.current_healthy(),
            status.disruptions_allowed()};
  }
  meta::v1::Condition Allowed() const { return Status().conditions(0); }
  absl::Status Evict(const std::string& pod) const { return ApiOf<Pod>().Evict(context(), pod); }
};

TEST_CASE("a budget is a number or a percentage of a Deployment's replicas") {
  using Case = std::pair<std::string, int>;
  const Case one = GENERATE(Case{"minAvailable: 3", 3}, Case{"minAvailable: 50%", 3},
                            Case{"maxUnavailable: 1", 4}, Case{"maxUnavailable: 30%", 3},
                            Case{"maxUnavailable: 9", 0}, Case{"minAvailable: 100%", 5});
  const BudgetRig rig;
  rig.Deploy(5);
  rig.AddBudget(one.first);
  CHECK(rig.Counts() == std::vector{5, one.second, 5, 5 - one.second});
  CHECK(rig.Allowed().reason() == (one.second < 5 ? "SufficientPods" : "InsufficientPods"));
  CHECK(rig.Allowed().observed_generation() == 1);
}

TEST_CASE("a Deployment counts once in a rollout, and its surge does not") {
  const BudgetRig rig;
  rig.AddBudget("maxUnavailable: 2", "{matchExpressions: [{key: app, operator: Exists}]}");
  CHECK(rig.Reasons("guard").contains("NoPods"));
  rig.Deploy(4);
  rig.SetImage("stuck");
  CHECK(rig.Counts() == std::vector{4, 2, 3, 1});
}

TEST_CASE("an empty selector takes every pod, and none takes no pod") {
  const BudgetRig rig;
  rig.AddPod("a");
  rig.AddBudget("minAvailable: 0", "{}");
  CHECK(rig.Counts() == std::vector{1, 0, 1, 1});
  rig.Patch<PodDisruptionBudget>("guard", "{spec: {selector: null}}");
  CHECK(rig.Counts() == std::vector{0, 0, 0, 0});
}

TEST_CASE("pods with no controller count only against a number that must stay") {
  const BudgetRig rig;
  rig.AddBudget("minAvailable: 1");
  rig.AddPod("a");
  rig.AddPod("b");
  CHECK(rig.Counts() == std::vector{2, 1, 2, 1});
  rig.Patch<PodDisruptionBudget>("guard", "{spec: {minAvailable: 50%}}");
  CHECK(rig.Counts() == std::vector{0, 0, 2, 0});
  CHECK(rig.Reasons("guard").contains("UnmanagedPods"));
}

TEST_CASE("the expected pods are those of any controller that has a scale") {
  const BudgetRig rig(
      {.nodes = 1,
       .manual_clock = true,
       .disabled_controllers = {"replicaset", "statefulset", "replicationcontroller"}});
  rig.Apply(R"(
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: herds.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Herd, plural: herds}
      versions:
      - name: v1
        served: true
        storage: true
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.n}})");
  rig.Rest();
  using Case = std::pair<std::string, std::string>;
  const Case one = GENERATE(Case{"apps/v1", "ReplicaSet"}, Case{"apps/v1", "StatefulSet"},
                            Case{"v1", "ReplicationController"}, Case{"example.com/v1", "Herd"});
  rig.AddBudget("maxUnavailable: 2");
  rig.AddOwner(one.first, one.second,
               std::string(one.first == "v1" ? "" : "selector: {matchLabels: {app: web}}, ") +
                   "replicas: 3, template: {metadata: {labels: {app: web}},"
                   " spec: {containers: [{name: c, image: v1}]}}");
  CHECK(rig.Counts() == std::vector{3, 1, 2, 1});
}

TEST_CASE("a budget that cannot be counted allows nothing, and says why") {
  const BudgetRig rig({.nodes = 1, .manual_clock = true, .disabled_controllers = {"job"}});
  rig.AddOwner("batch/v1", "Job",
               "template: {spec: {restartPolicy: Never, containers: [{name: c, image: v1}]}}");
  rig.AddBudget("minAvailable: 1");
  CHECK(rig.Status().disruptions_allowed() == 1);
  rig.Patch<PodDisruptionBudget>("guard", "{spec: {minAvailable: 1%}}");
  CHECK(rig.Status().disruptions_allowed() == 0);
  CHECK(rig.Allowed().reason() == "SyncFailed");
  CHECK(rig.Allowed().message() == "jobs.batch does not implement the scale subresource");
  CHECK(rig.Reasons("guard").contains("CalculateExpectedPodCountFailed"));
  CHECK(IsTooManyRequests(rig.Evict("a")));
}

TEST_CASE("a node is drained as fast as its budget lets it") {
  BudgetRig rig({.nodes = 2, .manual_clock = true});
  rig.Deploy(8);
  rig.AddBudget("maxUnavailable: 1");
  rig.runtime("node-1").Script("v1", {.start_time = absl::Seconds(5)});
  rig.Patch<core::v1::Node>("node-0", "{spec: {unschedulable: true}}");
  const PodExtremes seen(rig);
  for (int round = 0; round < 4; ++round) {
    int evicted = 0;
    for (const Pod& pod : rig.All<Pod>()) {
      if (pod.spec().node_name() == "node-0" && rig.Evict(pod.metadata().name()).ok()) ++evicted;
    }
    CHECK(evicted == 1);
    rig.Run(absl::Seconds(6));
  }
  CHECK(seen.fewest_ready() == 7);
  CHECK(rig.Counts() == std::vector{8, 7, 8, 1});
  CHECK(rig.Status().disrupted_pods().empty());
}

TEST_CASE("a pod that comes back under an evicted one's name is healthy at once") {
  BudgetRig rig({.nodes = 1, .manual_clock = true, .disabled_controllers = {"disruption"}});
  Manager manager(rig.client());
  AddDisruptionController(manager);
  manager.Start();
  rig.AddPod("a");
  rig.AddBudget("minAvailable: 0");
  rig.traffic().PauseWatches({.resource = "poddisruptionbudgets"});
  REQUIRE_OK(rig.Evict("a"));
  rig.Rest();
  rig.AddPod("a");
  rig.traffic().ResumeWatches();
  CHECK(rig.Counts() == std::vector{1, 0, 1, 1});
}

TEST_CASE("a disruption that no deletion follows is forgotten after two minutes") {
  const BudgetRig rig;
  rig.AddPod("a");
  rig.AddPod("b");
  rig.AddBudget("minAvailable: 1");
  const std::string now = "'" + FormatRfc3339(rig.clock()->Now()) + "'";
  rig.PatchStatus<PodDisruptionBudget>(
      "guard", "{status: {disruptedPods: {a: " + now + ", gone: " + now + "}}}");
  const auto mark = [&](const std::string& name, const std::string& reason) {
    Pod pod = rig.Get<Pod>(name);
    SetCondition(*pod.mutable_status()->mutable_conditions(), {"DisruptionTarget", true, reason},
                 rig.clock()->Now());
    REQUIRE_OK(rig.ApiOf<Pod>().UpdateStatus(rig.context(), pod));
  };
  const auto is_target = [&](const std::string& name) {
    return IsConditionTrue(rig.Get<Pod>(name).status().conditions(), "DisruptionTarget");
  };
  mark("a", "EvictionByEvictionAPI");
  mark("b", "TerminationByKubelet");
  rig.Run(absl::Seconds(119));
  CHECK(rig.Counts() == std::vector{2, 1, 1, 0});
  CHECK(rig.Status().disrupted_pods_size() == 1);
  CHECK(is_target("a"));

  rig.Run(absl::Seconds(1));
  CHECK(rig.Counts() == std::vector{2, 1, 2, 1});
  CHECK(rig.Reasons("a").contains("NotDeleted"));
  CHECK_FALSE(is_target("a"));
  CHECK(is_target("b"));
}

}  // namespace
}  // namespace keelson::test
