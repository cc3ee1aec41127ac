// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/scheduler.h"

#include <map>

#include "absl/strings/str_cat.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/testing/env.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using core::v1::Pod;

struct SchedulerRig {
  // With two CPUs and room for three pods.
  void AddNode(const std::string& name, const std::string& labels = "") const {
    env.Create<core::v1::Node>(absl::StrCat("{metadata: {name: ", name, ", labels: {", labels,
                                            "}}, status: {capacity: {cpu: '2', pods: '3'}}}"));
    SetNodeSpec(name, "taints: null");
  }
  void SetNodeSpec(const std::string& name, const std::string& spec) const {
    REQUIRE_OK(Api<core::v1::Node>(env.client())
                   .Patch(env.context(), name, PatchType::kMerge, Yaml("{spec: {" + spec + "}}")));
  }
  void AddPod(const std::string& name, const std::string& spec = "",
              const std::string& container = "") const {
    env.Create<Pod>(absl::StrCat("{metadata: {name: ", name,
                                 "}, spec: {containers: [{name: c, image: i, ", container, "}], ",
                                 spec, "}}"));
  }
  std::string AwaitNode(const std::string& name) const {
    const auto is_bound = [](const Pod& pod) { return !pod.spec().node_name().empty(); };
    return Ok(env.Await<Pod>({"default", name}, is_bound)).spec().node_name();
  }
  void AwaitRefusal(const std::string& name, const std::string& why) const {
    const Pod refused = Ok(env.Await<Pod>({"default", name}, [&](const Pod& pod) {
      const auto* scheduled = FindCondition(pod.status().conditions(), "PodScheduled");
      return scheduled != nullptr && scheduled->message().find(why) != std::string::npos;
    }));
    CHECK(refused.spec().node_name().empty());
    CHECK(refused.status().conditions(0).reason() == "Unschedulable");
  }
  void Remove(const std::string& name) const {
    REQUIRE_OK(Api<Pod>(env.client(), "default")
                   .Delete(env.context(), name, {.grace_period = absl::ZeroDuration()}));
  }

  testing::Env env;
};

TEST_CASE("a scheduler with no workers is refused") {
  testing::Env env({.controllers = false});
  CHECK(absl::IsInvalidArgument(AddScheduler(env.manager(), {.workers = 0})));
}

TEST_CASE("a pod's place is not given to another that has taken its name") {
  SchedulerRig rig{testing::Env({.controllers = false, .manual_clock = true})};
  rig.AddNode("a");
  const testing::RequestMatch binding{.resource = "pods/binding"};
  rig.env.traffic().Delay(binding, absl::Seconds(1));
  rig.AddPod("p");
  REQUIRE_OK(AddScheduler(rig.env.manager()));
  REQUIRE_OK(rig.env.traffic().AwaitRequests(rig.env.context(), binding));
  rig.Remove("p");
  rig.AddPod("p", "nodeSelector: {fits: nowhere}");
  rig.AddPod("later");

  rig.env.Advance(absl::Seconds(1));
  rig.AwaitNode("later");
  CHECK(Ok(rig.env.Await<Pod>({"default", "p"})).spec().node_name().empty());
}

TEST_CASE("a burst of pods fills the nodes and no more, and the rest wait for a new node") {
  const SchedulerRig rig;
  rig.AddNode("a");
  rig.AddNode("b");
  std::map<std::string, int> counts;
  for (int i = 0; i < 6; ++i) rig.AddPod(absl::StrCat("p", i));
  for (int i = 0; i < 6; ++i) ++counts[rig.AwaitNode(absl::StrCat("p", i))];
  CHECK(counts == std::map<std::string, int>{{"a", 3}, {"b", 3}});

  rig.AddPod("late");
  rig.AwaitRefusal("late", "0/2 nodes are available: 2 Too many pods.");
  rig.AddNode("c");
  CHECK(rig.AwaitNode("late") == "c");
}

TEST_CASE("a pod goes only to a node that its selector and its affinity name") {
  const SchedulerRig rig;
  const auto affinity = [](const std::string& term) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
           "{nodeSelectorTerms: [{" +
           term + "}]}}}";
  };
  rig.AddNode("a", "rank: '1'");
  rig.AddNode("b", "disk: ssd, rank: '5'");
  rig.AddPod("selector", "nodeSelector: {disk: ssd}");
  rig.AddPod("greater", affinity("matchExpressions: [{key: rank, operator: Gt, values: ['2']}]"));
  rig.AddPod("named", affinity("matchFields: [{key: metadata.name, operator: In, values: [b]}]"));
  rig.AddPod("absent", affinity("matchExpressions: [{key: disk, operator: NotIn, values: [ssd]}]"));
  rig.AddPod("nowhere", "nodeSelector: {disk: tape}");
  for (const char* name : {"selector", "greater", "named"}) CHECK(rig.AwaitNode(name) == "b");
  CHECK(rig.AwaitNode("absent") == "a");
  rig.AwaitRefusal("nowhere", "2 node(s) didn't match Pod's node affinity/selector");
}

TEST_CASE("requests count a sidecar beside the containers, and an init container alone") {
  const SchedulerRig rig;
  const std::string one = "resources: {requests: {cpu: '1'}}";
  rig.AddNode("a");
  rig.AddPod("init", "initContainers: [{name: d, image: i, " + one + "}]", one);
  CHECK(rig.AwaitNode("init") == "a");
  rig.AddPod("sidecar", "initContainers: [{name: d, image: i, restartPolicy: Always, " + one + "}]",
             one);
  rig.AwaitRefusal("sidecar", "1 Insufficient cpu");
  rig.Remove("init");
  CHECK(rig.AwaitNode("sidecar") == "a");
}

TEST_CASE("a host port is free again once its pod has finished") {
  const SchedulerRig rig;
  const std::string port = "ports: [{containerPort: 80, hostPort: 80, ";
  rig.AddNode("a");
  rig.AddPod("holder", "nodeName: a", port + "hostIP: 10.1.1.1}]");
  rig.AddPod("udp", "", port + "protocol: UDP}]");
  rig.AddPod("wildcard", "", port + "}]");
  CHECK(rig.AwaitNode("udp") == "a");
  rig.AwaitRefusal("wildcard", "didn't have free ports");
  REQUIRE_OK(Api<Pod>(rig.env.client(), "default")
                 .PatchStatus(rig.env.context(), "holder", PatchType::kMerge,
                              Yaml("{status: {phase: Succeeded}}")));
  CHECK(rig.AwaitNode("wildcard") == "a");
}

TEST_CASE("a taint or a cordon keeps off the pods that do not tolerate it") {
  const SchedulerRig rig;
  rig.AddNode("a");
  rig.SetNodeSpec("a", "taints: [{key: gpu, value: big, effect: NoSchedule}]");
  rig.AddPod("unfit", "nodeSelector: {a: b}");
  rig.AwaitRefusal("unfit", "untolerated taint {gpu: big}");
  rig.AddPod("tolerant", "tolerations: [{key: gpu, operator: Exists}]");
  CHECK(rig.AwaitNode("tolerant") == "a");
  rig.SetNodeSpec("a", "unschedulable: true");
  rig.AwaitRefusal("unfit", "were unschedulable");
}

TEST_CASE("a pod for another scheduler, or with a constraint that is not checked, is not bound") {
  const SchedulerRig rig;
  rig.AddNode("a");
  rig.AddPod("other", "schedulerName: mine");
  rig.AddPod("gated", "schedulingGates: [{name: a}]");
  rig.AddPod("device", "resourceClaims: [{name: gpu, resourceClaimName: gpu}]");
  rig.AwaitRefusal("device", "does not support resource claims");
  rig.AddPod("usual");
  CHECK(rig.AwaitNode("usual") == "a");
  for (const char* name : {"other", "gated"}) {
    CHECK(Ok(rig.env.Await<Pod>({"default", name})).spec().node_name().empty());
  }
}

}  // namespace
}  // namespace keelson::test
