// SPDX-License-Identifier: Apache-2.0
#include "resources/pods.h"

namespace keelson::test {
namespace {

TEST_CASE_METHOD(PodCluster, "a new pod is pending, in the QoS class that its resources give") {
  int count = 0;
  for (const auto& [resources, qos] : std::vector<WriteCase>{
           {"{}", "BestEffort"},
           {"{limits: {cpu: 1}}", "Burstable"},
           {"{limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 500m}}", "Burstable"},
           {"{limits: {cpu: 1, memory: 1Gi}}", "Guaranteed"}}) {
    const Answer pod =
        PostPod("p" + std::to_string(++count),
                std::string("containers: [{name: c, image: i, resources: ") + resources + "}]");
    CHECK(pod["status"]["phase"] == "Pending");
    CHECK(pod["status"]["qosClass"] == qos);
  }
}

TEST_CASE_METHOD(PodCluster, "an update of a pod changes only what may change") {
  MakePod("activeDeadlineSeconds: 10");
  for (const auto& [spec, outcome] : std::vector<WriteCase>{
           {"{containers: [{name: c, image: j}]}", "200"},
           {"{containers: [{name: c, image: j}, {name: d, image: j}]}",
            "422 Forbidden spec.containers"},
           {"{activeDeadlineSeconds: 9}", "200"},
           {"{activeDeadlineSeconds: 11}", "422 Invalid spec.activeDeadlineSeconds"},
           {"{activeDeadlineSeconds: null}", "422 Invalid spec.activeDeadlineSeconds"},
           {"{tolerations: [{operator: Exists}]}", "422 Forbidden spec.tolerations"},
           {"{schedulingGates: [{name: g}]}", "422 Forbidden spec.schedulingGates[0].name"},
           {"{nodeSelector: {a: b}}", "422 Forbidden spec"},
           {"{nodeName: n1}", "422 Forbidden spec"}}) {
    INFO(spec);
    CHECK(CodeAndCauses(MergePatch(a, std::string("spec: ") + spec)) == outcome);
  }
  CHECK(Get(a)["metadata"]["generation"] == 3);
}

TEST_CASE_METHOD(PodCluster,
                 "a gated pod can be narrowed, and is bound only once its gates are gone") {
  MakePod("schedulingGates: [{name: g}], nodeSelector: {a: b}");
  const std::string binding = "{metadata: {name: a}, target: {name: n1}}";
  CHECK(TableRow(a)["Status"] == "SchedulingGated");
  CHECK(MergePatch(a, "spec: {nodeSelector: {c: d}}").code == 200);
  CHECK(CodeAndCauses(MergePatch(a, "spec: {nodeSelector: {a: c}}")) ==
        "422 Invalid spec.nodeSelector");
  CHECK(Post(a + "/binding", binding).code == 409);
  CHECK(MergePatch(a, "spec: {schedulingGates: null}").code == 200);
  CHECK(Post(in_default + "/bindings", binding).code == 201);
  CHECK(Post(a + "/binding", binding).code == 409);
  CHECK(Get(pods + "?fieldSelector=spec.nodeName=n1")["items"].as_array().size() == 1);
}

TEST_CASE_METHOD(PodCluster, "a pod's status is validated, and cannot move it") {
  MakePod("restartPolicy: Never");
  Report("{containerStatuses: [{name: c, state: {terminated: {exitCode: 1}}}]}");
  for (const auto& [status, outcome] : std::vector<WriteCase>{
           {"{qosClass: null}", "200"},
           {"{qosClass: Burstable}", "422 Invalid status.qosClass"},
           {"{podIP: x}", "422 Invalid status.podIPs[0]"},
           {"{podIPs: [{ip: 10.0.0.1}, {ip: 10.0.0.2}]}", "422 Invalid status.podIPs"},
           {"{hostIPs: [{ip: 10.0.0.1}]}", "422 Invalid status.hostIPs[0].ip"},
           {"{containerStatuses: [{name: c}]}",
            "422 Forbidden status.containerStatuses[0].state"}}) {
    INFO(status);
    CHECK(CodeAndCauses(MergePatch(a + "/status", std::string("status: ") + status)) == outcome);
  }
  const Answer moved = MergePatch(a + "/status", "spec: {nodeName: n1}");
  CHECK(moved.code == 200);
  CHECK(moved["spec"]["nodeName"].is_null());
}

TEST_CASE_METHOD(PodCluster, "only a pod that may be running has a grace period") {
  MakePod();
  CHECK(Delete(a).code == 200);
  MakePod("nodeName: n1");
  CHECK(Delete(a)["metadata"]["deletionGracePeriodSeconds"] == 30);
  CHECK(TableRow(a)["Status"] == "Terminating");
  CHECK(Delete(a, "gracePeriodSeconds: 0").code == 200);
  MakePod("nodeName: n1");
  Report("{phase: Succeeded}");
  CHECK(Delete(a).code == 200);
  CHECK(Get(a).code == 404);
}

TEST_CASE_METHOD(PodCluster, "a resize changes cpu and memory, within the pod's QoS class") {
  MakePod("containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]");
  for (const auto& [resources, outcome] : std::vector<WriteCase>{
           {"{requests: {cpu: 2}}", "200"},
           {"{limits: {cpu: 1, memory: 1Gi}}", "422 Invalid spec"},
           {"{requests: {memory: 1Gi}}", "422 Forbidden spec.containers[0].resources.requests"},
           {"{requests: {cpu: 2, ephemeral-storage: 1}}", "422 Forbidden spec"}}) {
    INFO(resources);
    const std::string container = std::string("{name: c, image: j, resources: ") + resources + "}";
    CHECK(CodeAndCauses(MergePatch(a + "/resize", "spec: {containers: [" + container + "]}")) ==
          outcome);
  }
  const Value container = Get(a)["spec"]["containers"].as_array().at(0);
  CHECK(container["image"] == "i");
  CHECK(container["resources"] == Yaml("requests: {cpu: '2'}"));
}

TEST_CASE_METHOD(PodCluster, "ephemeral containers are added through their subresource, and stay") {
  const std::string debugger = "ephemeralContainers: [{name: e, image: i}]";
  CHECK(CodeAndCauses(PostPod("a", debugger)) == "422 Forbidden spec.ephemeralContainers");
  MakePod();
  const Answer added =
      MergePatch(a + "/ephemeralcontainers", "spec: {hostname: h, " + debugger + "}");
  CHECK(added["spec"]["ephemeralContainers"].as_array().size() == 1);
  CHECK(added["spec"]["hostname"].is_null());
  CHECK(CodeAndCauses(MergePatch(a + "/ephemeralcontainers", "spec: {ephemeralContainers: []}")) ==
        "422 Forbidden spec.ephemeralContainers");
}

TEST_CASE_METHOD(PodCluster, "a pod's row says what holds it up") {
  MakePod("initContainers: [{name: i, image: i}]");
  for (const auto& [status, cells] : std::vector<WriteCase>{
           {"{initContainerStatuses: [{name: i, restartCount: 2}]}", "0/1 Init:0/1 2"},
           {"{initContainerStatuses: [{name: i, state: {terminated: {exitCode: 3}}}]}",
            "0/1 Init:ExitCode:3 0"},
           {"{initContainerStatuses: [], containerStatuses: [{name: c, state: {waiting: {reason: "
            "Slow}}}]}",
            "0/1 Slow 0"},
           {"{phase: Running, containerStatuses: [{name: c, ready: true, state: {running: {}}}]}",
            "1/1 Running 0"}}) {
    Report(status);
    const Value row = TableRow(a);
    CHECK(row["Ready"].as_string() + " " + row["Status"].as_string() + " " +
              row["Restarts"].as_string() ==
          cells);
  }
}

}  // namespace
}  // namespace keelson::test
