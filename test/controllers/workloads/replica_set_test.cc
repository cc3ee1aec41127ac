// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/rig.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/meta/time.h"

namespace keelson::test {
namespace {

using apps::v1::ReplicaSet;
using core::v1::Pod;

// It has no nodes: the test plays their part.
struct ReplicaSetRig : Rig {
  ReplicaSetRig() : Rig({.manual_clock = true, .enabled_controllers = {"replicaset"}}) {}

  void AddSet(int replicas, const std::string& spec = "", const std::string& metadata = "") const {
    Add<ReplicaSet>("{metadata: {" + metadata + "name: web}, spec: {" + spec +
                    "replicas: " + std::to_string(replicas) +
                    ", selector: {matchExpressions: [{key: app, operator: In, values: [web]}]},"
                    " template: {metadata: {labels: {app: web, tier: front}},"
                    " spec: {containers: [{name: c, image: i}]}}}}");
  }
  void AddStray(const std::string& name, const std::string& node, const std::string& status,
                const std::string& cost = "0") const {
    Add<Pod>("{metadata: {name: " + name +
             ", labels: {app: web}, annotations: {controller.kubernetes.io/pod-deletion-cost: '" +
             cost + "'}}, spec: {nodeName: '" + node +
             "', initContainers: [{name: side, image: i, restartPolicy: Always}],"
             " containers: [{name: c, image: i}]}}");
    PatchStatus<Pod>(name, "{status: {" + status + "}}");
  }
  std::string ReadyFor(absl::Duration time) const {
    return "phase: Running, conditions: [{type: Ready, status: 'True', lastTransitionTime: '" +
           FormatRfc3339(clock()->Now() - time) + "'}]";
  }
  std::set<std::string> Active() const {
    std::set<std::string> names;
    for (const Pod& pod : All<Pod>()) {
      if (pod.status().phase() == "Failed" || pod.metadata().has_deletion_timestamp()) continue;
      names.insert(pod.metadata().name());
    }
    return names;
  }
  void Resize(std::size_t replicas) const {
    Patch<ReplicaSet>("web", "{spec: {replicas: " + std::to_string(replicas) + "}}");
  }
  apps::v1::ReplicaSetStatus Status() const { return Get<ReplicaSet>("web").status(); }
};

TEST_CASE("a ReplicaSet counts its pods, and waits out minReadySeconds") {
  const ReplicaSetRig rig;
  rig.AddStray("stray", "a", rig.ReadyFor(absl::Seconds(4)));
  rig.AddSet(3, "minReadySeconds: 10, ");
  CHECK(rig.Status().replicas() == 3);
  CHECK(rig.Status().fully_labeled_replicas() == 2);
  CHECK(rig.Status().ready_replicas() == 1);
  CHECK(rig.Status().observed_generation() == 1);
  CHECK(rig.Reasons("web") == std::set<std::string>{"SuccessfulCreate"});
  rig.Run(absl::Seconds(5));
  CHECK(rig.Status().available_replicas() == 0);
  rig.Run(absl::Seconds(1));
  CHECK(rig.Status().available_replicas() == 1);
}

TEST_CASE("a ReplicaSet scales down in Kubernetes' order") {
  const ReplicaSetRig rig;
  const std::string old = rig.ReadyFor(absl::Hours(10));
  // By name they would go the other way round.
  rig.AddStray("a-oldest", "a", old);
  rig.Run(absl::Minutes(1));
  rig.AddStray("b-newer", "b", old);
  rig.AddStray("c-sidecar", "c", old + ", initContainerStatuses: [{name: side, restartCount: 9}]");
  rig.AddStray("d-restarted", "d", old + ", containerStatuses: [{name: c, restartCount: 1}]");
  rig.AddStray("e-lately-ready", "e", rig.ReadyFor(absl::Seconds(1)));
  rig.AddStray("f-cheap", "f", old, "-5");
  rig.AddStray("g-unready", "g", "phase: Running", "100");
  rig.AddStray("h-unknown", "h", "phase: Unknown", "200");
  rig.AddStray("i-pending", "i", "phase: Pending", "300");
  rig.AddStray("j-unassigned", "", "phase: Pending", "400");
  std::set<std::string> left = rig.Active();
  rig.AddSet(10);
  while (!left.empty()) {
    left.erase(std::prev(left.end()));
    rig.Resize(left.size());
    REQUIRE(rig.Active() == left);
  }
}

TEST_CASE("doubling up on a node outweighs the time ready only under a controller") {
  const bool controlled = GENERATE(false, true);
  const ReplicaSetRig rig;
  rig.AddStray("alone", "a", rig.ReadyFor(absl::Seconds(1)));
  rig.AddStray("first", "b", rig.ReadyFor(absl::Hours(10)));
  rig.AddStray("second", "b", rig.ReadyFor(absl::Minutes(10)));
  const auto boss = rig.Create<core::v1::ConfigMap>("{metadata: {name: boss}}");
  const std::string owned =
      "ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: boss, controller: true, uid: " +
      boss.metadata().uid() + "}], ";
  rig.AddSet(2, "", controlled ? owned : "");
  CHECK(rig.Active() == std::set<std::string>{"first", controlled ? "alone" : "second"});
}

TEST_CASE("pods that fail one after the other are replaced at once") {
  const ReplicaSetRig rig;
  rig.AddSet(1);
  for (int i = 0; i < 20; ++i) {
    REQUIRE(rig.Active().size() == 1);
    rig.PatchStatus<Pod>(*rig.Active().begin(), "{status: {phase: Failed}}");
  }
  CHECK(rig.All<Pod>().size() == 21);
}

TEST_CASE("pods that fail as they are made are soon replaced with a growing pause") {
  ReplicaSetRig rig;
  const Api<Pod> pods = rig.ApiOf<Pod>();
  rig.Start(Controller<Pod>("refuser", {}, [pods](const Context& ctx, const Pod& pod) {
    const Value failed = Value::Map{{"status", Value::Map{{"phase", "Failed"}}}};
    pods.PatchStatus(ctx, pod.metadata().name(), PatchType::kMerge, failed).IgnoreError();
    return Next::OnChange();
  }));
  rig.AddSet(1);
  CHECK(rig.All<Pod>().size() == 102);
  CHECK(rig.Reasons("web").contains("BackOff"));
  rig.Run(absl::Seconds(1 + 2 + 4));
  CHECK(rig.All<Pod>().size() == 105);
}

TEST_CASE("a ReplicaSet says that a pod is refused until one is made") {
  const ReplicaSetRig rig;
  rig.Add<core::v1::ResourceQuota>("{metadata: {name: few}, spec: {hard: {pods: '2'}}}");
  rig.AddSet(3);
  const auto refused = rig.Status();
  CHECK(refused.replicas() == 2);
  REQUIRE(IsConditionTrue(refused.conditions(), "ReplicaFailure"));
  CHECK(refused.conditions(0).reason() == "FailedCreate");
  CHECK_THAT(refused.conditions(0).message(), Contains("exceeded quota"));

  rig.Remove<core::v1::ResourceQuota>("few");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Status().replicas() == 3);
  CHECK(rig.Status().conditions().empty());
}

TEST_CASE("a ReplicaSet that is being deleted only counts") {
  const ReplicaSetRig rig;
  rig.AddSet(2, "", "finalizers: [example.com/hold], ");
  rig.Remove<ReplicaSet>("web");
  rig.Remove<Pod>(*rig.Active().begin());
  CHECK(rig.Active().size() == 1);
  CHECK(rig.Status().replicas() == 1);
}

}  // namespace
}  // namespace keelson::test
