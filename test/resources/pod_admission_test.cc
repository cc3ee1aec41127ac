// SPDX-License-Identifier: Apache-2.0
#include "resources/pods.h"

namespace keelson::test {
namespace {

constexpr char kPriorityClasses[] = "/apis/scheduling.k8s.io/v1/priorityclasses";

TEST_CASE_METHOD(PodCluster, "a pod bears a lost node for five minutes, unless it says otherwise") {
  CHECK(MakePod("tolerations: [{key: node.kubernetes.io/not-ready}]")["spec"]["tolerations"] ==
        Yaml("[{key: node.kubernetes.io/not-ready}, {key: node.kubernetes.io/unreachable,"
             " operator: Exists, effect: NoExecute, tolerationSeconds: 300}]"));
}

TEST_CASE_METHOD(PodCluster, "a pod's priority comes from its class, or the default one") {
  CHECK(MakePod()["spec"]["priority"] == 0);
  CHECK(PostPod("b", "priorityClassName: system-node-critical")["spec"]["priority"] == 2000001000);
  CHECK(PostPod("c", "priorityClassName: usual").code == 403);
  CHECK(PostPod("c", "priority: 7").code == 403);
  Create(kPriorityClasses, "{metadata: {name: usual}, value: 7, globalDefault: true}");
  CHECK(PostPod("c", "priority: 7")["spec"]["priorityClassName"] == "usual");
}

TEST_CASE_METHOD(PodCluster, "priority classes keep to their range, with one default") {
  for (const auto& [object, outcome] :
       std::vector<WriteCase>{{"{metadata: {name: a}, globalDefault: true}", "201"},
                              {"{metadata: {name: b}, globalDefault: true}", "403"},
                              {"{metadata: {name: b}, value: 1000000001}", "422 Forbidden value"},
                              {"{metadata: {name: system-b}}", "422 Forbidden metadata.name"}}) {
    INFO(object);
    CHECK(CodeAndCauses(Post(kPriorityClasses, object)) == outcome);
  }
  const std::string classes = kPriorityClasses;
  CHECK(MergePatch(classes + "/a", "description: x").code == 200);
  CHECK(CodeAndCauses(MergePatch(classes + "/a", "value: 1")) == "422 Forbidden value");
  CHECK(Delete(classes + "/system-node-critical").code == 403);
}

TEST_CASE_METHOD(PodCluster, "a LimitRange must agree with itself") {
  for (const auto& [item, outcome] : std::vector<WriteCase>{
           {"{type: Box}", "422 Invalid spec.limits[0].type"},
           {"{type: Pod, min: {cpu: 2}, max: {cpu: 1}}", "422 Invalid spec.limits[0].min[cpu]"},
           {"{type: Pod, max: {pods: 1}}", "422 Invalid spec.limits[0].max[pods]"},
           {"{type: Pod, default: {cpu: 1}}", "422 Forbidden spec.limits[0].default"},
           {"{type: PersistentVolumeClaim}", "422 Required spec.limits[0].limits"}}) {
    INFO(item);
    const std::string range = std::string("{metadata: {name: a}, spec: {limits: [") + item + "]}}";
    CHECK(CodeAndCauses(Post(in_default + "/limitranges", range)) == outcome);
  }
}

TEST_CASE_METHOD(PodCluster, "a LimitRange gives defaults and bounds, from its latest version") {
  Create(in_default + "/limitranges",
         "{metadata: {name: r}, spec: {limits: [{type: Container, max: {cpu: 2}, min: {cpu: 100m},"
         " maxLimitRequestRatio: {cpu: 4}}, {type: Pod, max: {cpu: 3}}]}}");
  CHECK(MakePod()["spec"]["containers"].as_array().at(0)["resources"] ==
        Yaml("{limits: {cpu: '2'}, requests: {cpu: '2'}}"));
  for (const char* rest :
       {"resources: {limits: {cpu: 3}}", "resources: {limits: {cpu: 50m}}",
        "resources: {requests: {cpu: 499m}}", "tty: true}, {name: d, image: i"}) {
    INFO(rest);
    CHECK(PostPod("b", std::string("containers: [{name: c, image: i, ") + rest + "}]").code == 403);
  }
  REQUIRE(MergePatch(in_default + "/limitranges/r",
                     "spec: {limits: [{type: Container, max: {cpu: 1}}]}")
              .code == 200);
  CHECK(PostPod("b")["spec"]["containers"].as_array().at(0)["resources"]["limits"]["cpu"] == "1");
}

TEST_CASE_METHOD(PodCluster, "a LimitRange's defaults cannot multiply a pod's size without bound") {
  std::string defaults;
  std::string containers;
  for (int i = 0; i < 257; ++i) {
    defaults += "a.b/r" + std::to_string(i) + ": 1, ";
    containers += "{name: c" + std::to_string(i) + ", image: i}, ";
  }
  Create(in_default + "/limitranges",
         "{metadata: {name: r}, spec: {limits: [{type: Container, default: {" + defaults + "}}]}}");
  CHECK(PostPod("a").code == 201);
  CHECK(PostPod("b", "containers: [" + containers + "]")["message"].as_string().ends_with(
      "the LimitRanges have over 65536 defaults for its containers together"));
}

TEST_CASE_METHOD(PodCluster, "a pod gets the overhead and the placement of its RuntimeClass") {
  CHECK(PostPod("a", "runtimeClassName: vm").code == 403);
  Create("/apis/node.k8s.io/v1/runtimeclasses",
         "{metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 1}}, scheduling: "
         "{nodeSelector: {vm: a}}}");
  CHECK(PostPod("a", "overhead: {cpu: 1}").code == 403);
  CHECK(PostPod("a", "runtimeClassName: vm, nodeSelector: {vm: b}").code == 403);
  const Value pod = MakePod("runtimeClassName: vm");
  CHECK(pod["spec"]["overhead"] == Yaml("cpu: '1'"));
  CHECK(pod["spec"]["nodeSelector"] == Yaml("vm: a"));
}

}  // namespace
}  // namespace keelson::test
