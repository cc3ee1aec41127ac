// SPDX-License-Identifier: Apache-2.0
//
// Updates of pods and workloads that an older server, or one with other features, has stored. The
// expectations are kube-apiserver's answers.
#include <memory>
#include <string>

#include "keelson/storage/memory.h"
#include "resources/pods.h"

namespace keelson::test {
namespace {

// Stores `object` unchecked as `plural`/default/x, and returns what a server answers to the patch.
Answer PatchPlanted(const std::string& plural, Value object, const std::string& patch) {
  Value& metadata = object.Ensure("metadata");
  metadata.Ensure("name") = metadata["name"].is_null() ? Value("x") : Value(metadata["name"]);
  metadata.Ensure("namespace") = "default";
  metadata.Ensure("uid") = "u";
  const std::string name = metadata["name"].as_string();
  const std::string version = object["apiVersion"].as_string();
  const std::shared_ptr<Storage> storage = MakeMemoryStorage();
  REQUIRE_OK(
      storage->Put(TestContext(), "/registry/" + plural + "/default/" + name, ToJson(object), {})
          .status());
  return Cluster({.server = {.storage = storage}})
      .MergePatch((version == "v1" ? "/api/" : "/apis/") + version + "/namespaces/default/" +
                      plural + "/" + name,
                  patch);
}

constexpr char kRelabel[] = "{metadata: {labels: {edited: 'yes'}}}";
constexpr char kOddValues[] = "{matchExpressions: [{key: a, operator: NotIn, values: ['a b']}]}";

// `spec` holds members of the pods' spec.
std::string TemplateWith(const std::string& spec, const std::string& annotations = "") {
  return "template: {metadata: {labels: {app: a}, annotations: {" + annotations + "}}, spec: {" +
         (spec.starts_with("containers") ? "" : "containers: [{name: c, image: i}], ") + spec +
         "}}";
}

Value StoredApp(const std::string& kind, const std::string& spec,
                const std::string& selector = "{matchLabels: {app: a}}") {
  return Yaml("{apiVersion: apps/v1, kind: " + kind + ", spec: {selector: " + selector + ", " +
              spec + "}}");
}

TEST_CASE("a pod template may keep breaking a young rule, but may not start to") {
  const std::string odd = kOddValues;
  const std::string required = "requiredDuringSchedulingIgnoredDuringExecution";
  for (const std::string& pods : {
           TemplateWith("affinity: {podAffinity: {" + required +
                        ": [{topologyKey: a, labelSelector: " + odd + "}]}}"),
           TemplateWith("affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [" + odd +
                        "]}}}"),
           TemplateWith(
               "topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: "
               "DoNotSchedule, labelSelector: {matchLabels: {a: 'a b'}}}]"),
           TemplateWith("containers: [{name: c, image: i, resources: {limits: {cpu: 1, "
                        "hugepages-2Mi: 3Mi}}}]"),
           TemplateWith(
               "volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: /a}}]}}]"),
           TemplateWith("hostNetwork: true, securityContext: {sysctls: [{name: net.a, value: b}]}"),
           TemplateWith("securityContext: {seLinuxChangePolicy: MountOption}"),
           TemplateWith(
               "containers: [{name: c, image: i, volumeDevices: [{name: v, devicePath: /a}]}], "
               "hostUsers: false, volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]"),
           TemplateWith("", "controller.kubernetes.io/pod-deletion-cost: x"),
       }) {
    INFO(pods);
    CHECK(CodeAndCauses(PatchPlanted("deployments", StoredApp("Deployment", pods),
                                     "{spec: {replicas: 2}}")) == "200");
    CHECK(PatchPlanted("deployments", StoredApp("Deployment", TemplateWith("")),
                       "{spec: {" + pods + "}}")
              .code == 422);
  }
}

TEST_CASE("a stored pod is excused as a template is, and only from the young rules") {
  const auto stored = [](const std::string& spec) {
    return Yaml("{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: i}], " + spec +
                "}}");
  };
  CHECK(CodeAndCauses(PatchPlanted("pods", stored("overhead: {cpu: 1, hugepages-2Mi: 3Mi}"),
                                   kRelabel)) == "200");
  CHECK(CodeAndCauses(PatchPlanted("pods", stored("hostname: A_"), kRelabel)) ==
        "422 Invalid spec.hostname");
}

TEST_CASE("a stateful set that is stored invalid may have any pod spec, and keeps its name") {
  const std::string broken = TemplateWith("containers: [{name: c}]");
  Value set = StoredApp("StatefulSet", broken);
  set.Ensure("metadata").Ensure("name") = "with.dots";

  CHECK(CodeAndCauses(PatchPlanted("statefulsets", set,
                                   "{spec: {template: {spec: {dnsPolicy: x}}}}")) == "200");
  CHECK(CodeAndCauses(PatchPlanted("statefulsets", set, "{spec: {replicas: -1}}")) ==
        "422 Invalid spec.replicas");
  CHECK(CodeAndCauses(PatchPlanted("statefulsets", StoredApp("StatefulSet", TemplateWith("")),
                                   "{spec: {" + broken + "}}")) ==
        "422 Required spec.template.spec.containers[0].image");
}

TEST_CASE("the values in a stored selector may stay where Kubernetes lets them") {
  const std::string odd = kOddValues;
  const Value budget =
      Yaml("{apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {selector: " + odd + "}}");
  const Value job =
      Yaml("{apiVersion: batch/v1, kind: Job, spec: {manualSelector: true, selector: " + odd +
           ", " + TemplateWith("restartPolicy: Never") + "}}");

  CHECK(PatchPlanted("poddisruptionbudgets", budget, kRelabel).code == 200);
  CHECK(PatchPlanted("jobs", job, kRelabel).code == 200);
  CHECK(PatchPlanted("daemonsets", StoredApp("DaemonSet", TemplateWith(""), odd), kRelabel).code ==
        200);
  CHECK(
      PatchPlanted("deployments", StoredApp("Deployment", TemplateWith(""), odd), kRelabel).code ==
      422);
  CHECK(Cluster()
            .Send("POST", "/apis/policy/v1/namespaces/default/poddisruptionbudgets",
                  Yaml("{metadata: {name: x}, spec: {selector: " + odd + "}}"))
            .code == 422);
}

TEST_CASE("a cron job keeps an unknown time zone, or one in its schedule") {
  const auto stored = [](const std::string& spec) {
    return Yaml("{apiVersion: batch/v1, kind: CronJob, spec: {" + spec + ", jobTemplate: {spec: {" +
                TemplateWith("restartPolicy: Never") + "}}}}");
  };
  const Value unknown = stored("schedule: '@daily', timeZone: 'No where'");
  const Value inline_zone = stored("schedule: 'TZ=UTC @daily'");

  CHECK(CodeAndCauses(PatchPlanted("cronjobs", unknown, kRelabel)) == "200");
  CHECK(CodeAndCauses(PatchPlanted("cronjobs", unknown, "{spec: {timeZone: 'Else where'}}")) ==
        "422 Invalid spec.timeZone");
  CHECK(CodeAndCauses(PatchPlanted("cronjobs", inline_zone,
                                   "{spec: {schedule: 'TZ=UTC @hourly'}}")) == "200");
  CHECK(CodeAndCauses(PatchPlanted("cronjobs", inline_zone, "{spec: {timeZone: UTC}}")) ==
        "422 Invalid spec.schedule");
}

TEST_CASE("a feature that is off stays with the object that uses it, under its rules") {
  const Value stored = StoredApp("Deployment", TemplateWith("hostnameOverride: a"));
  const Answer edited = PatchPlanted("deployments", stored,
                                     "{spec: {template: {spec: {hostnameOverride: b, volumes: "
                                     "[{name: v, image: {reference: i}}]}}}}");

  CHECK(edited["spec"]["template"]["spec"]["hostnameOverride"] == Value("b"));
  CHECK(edited["spec"]["template"]["spec"]["volumes"].is_null());
  CHECK(CodeAndCauses(PatchPlanted("deployments", stored,
                                   "{spec: {template: {spec: {hostnameOverride: B_}}}}")) ==
        "422 Invalid spec.template.spec.hostnameOverride");
}

TEST_CASE("an autoscaler that scales to zero may go on doing so") {
  const auto stored = [](const std::string& least) {
    return Yaml("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {minReplicas: " +
                least + R"(, maxReplicas: 2,
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d},
        metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]}})");
  };
  CHECK(CodeAndCauses(PatchPlanted("horizontalpodautoscalers", stored("0"), kRelabel)) == "200");
  CHECK(CodeAndCauses(PatchPlanted("horizontalpodautoscalers", stored("1"),
                                   "{spec: {minReplicas: 0}}")) == "422 Invalid spec.minReplicas");
}

}  // namespace
}  // namespace keelson::test
