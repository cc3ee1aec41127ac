// SPDX-License-Identifier: Apache-2.0
//
// The words that test suites look for in kube-apiserver's answers about pods and workloads, and
// the rules that tell an empty list from an absent one.
#include <string>

#include "resources/pods.h"

namespace keelson::test {
namespace {

constexpr char kAppsHome[] = "/apis/apps/v1/namespaces/default/";
constexpr char kBatchHome[] = "/apis/batch/v1/namespaces/default/";
constexpr char kSelectedPods[] = R"(selector: {matchLabels: {app: a}},
    template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i}]}})";
constexpr char kJobPods[] = R"(template: {metadata: {labels: {app: a}},
    spec: {restartPolicy: Never, containers: [{name: c, image: i}]}})";

std::string NamedX(const std::string& spec) {
  return "{metadata: {name: x}, spec: {" + spec + "}}";
}

// In the message of a failure, or in a warning.
void CheckPhrase(const Answer& answer, const std::string& phrase) {
  const std::string said =
      answer.code < 300 ? absl::StrJoin(answer.warnings, "\n") : answer["message"].as_string();
  INFO(said << "\nshould hold: " << phrase);
  CHECK(said.find(phrase) != std::string::npos);
}

TEST_CASE("a new pod is refused, or warned of, in Kubernetes' words") {
  const PodCluster cluster;
  int count = 0;
  for (const auto& [spec, phrase] : std::initializer_list<WriteCase>{
           {"containers: [{name: c, image: i, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]",
            R"(requests: Invalid value: "2": must be less than or equal to cpu limit of 1)"},
           {"containers: [{name: c, image: i, livenessProbe: {}}]",
            "livenessProbe: Required value: must specify a handler type"},
           {"containers: [{name: c, image: i, env: [{name: a, valueFrom: {}}]}]",
            "must specify one of: `fieldRef`, `resourceFieldRef`"},
           {"restartPolicy: x", R"(supported values: "Always", "OnFailure", "Never")"},
           {"tolerations: [{}]", "operator must be Exists when `key` is empty"},
           {"ephemeralContainers: [{name: e, image: i}]", "Forbidden: cannot be set on create"},
           {"overhead: {cpu: 1}", "Pod Overhead set without corresponding RuntimeClass"},
           {"overhead: {cpu: -1}", "must be greater than or equal to 0"},
           {"containers: [{name: c, image: i, env: [{name: a}, {name: a}]}]",
            "env[1]: hides previous definition of"},
           {"containers: [{name: c, image: i, ports: [{containerPort: 1}, {containerPort: 1}]}]",
            "ports[1]: duplicate port definition with spec.containers[0].ports[0]"},
           {"containers: [{name: c, image: i, ports: [{name: p, containerPort: 1}]}, {name: d, "
            "image: i, ports: [{name: p, containerPort: 2}]}]",
            "spec.containers[1].ports[0]: duplicate port name"},
       }) {
    CheckPhrase(cluster.PostPod("p" + std::to_string(count++), spec), phrase);
  }
}

TEST_CASE("what cannot change is refused in Kubernetes' words") {
  const PodCluster cluster;
  const std::string apps = kAppsHome;
  const std::string batch = kBatchHome;
  cluster.MakePod();
  cluster.Create(apps + "statefulsets", NamedX(kSelectedPods));
  cluster.Create(apps + "deployments", NamedX(kSelectedPods));
  cluster.Create(batch + "jobs", NamedX(kJobPods));

  CheckPhrase(
      cluster.MergePatch(cluster.a, "{spec: {nodeName: b}}"),
      "spec: Forbidden: pod updates may not change fields other than `spec.containers[*].image`");
  CheckPhrase(cluster.MergePatch(apps + "statefulsets/x", "{spec: {serviceName: b}}"),
              "spec: Forbidden: updates to statefulset spec for fields other than 'replicas'");
  const Answer reselected =
      cluster.MergePatch(apps + "deployments/x", "{spec: {selector: {matchLabels: {app: b}}}}");
  CheckPhrase(reselected,
              R"(spec.selector: Invalid value: {"matchLabels":{"app":"b"}}: field is immutable)");
  CheckPhrase(reselected,
              R"(Invalid value: {"app":"a"}: `selector` does not match template `labels`)");
  CheckPhrase(cluster.MergePatch(batch + "jobs/x", "{spec: {template: {spec: {hostname: b}}}}"),
              "field is immutable");
  CheckPhrase(cluster.MergePatch(batch + "jobs/x/status",
                                 "{status: {conditions: [{type: Failed, status: 'True'}]}}"),
              "status.conditions: Invalid value: cannot set Failed=True condition without the "
              "FailureTarget=true condition");
}

TEST_CASE("a bad schedule is refused in the words of Kubernetes' cron parser") {
  const Cluster cluster;
  for (const auto& [schedule, phrase] : std::initializer_list<WriteCase>{
           {"often", "expected exactly 5 fields, found 1: [often]"},
           {"61 * * * *", "end of range (61) above maximum (59): 61"},
           {"* * 0 * *", "beginning of range (0) below minimum (1): 0"},
           {"5-1 * * * *", "beginning of range (5) beyond end of range (1): 5-1"},
           {"*/0 * * * *", "step of range should be a positive number: */0"},
           {"@often", "unrecognized descriptor: @often"},
           {"TZ=UTC @daily", "cannot use TZ or CRON_TZ in schedule"},
       }) {
    CheckPhrase(cluster.Post(std::string(kBatchHome) + "cronjobs",
                             NamedX(std::string("schedule: '") + schedule +
                                    "', jobTemplate: {spec: {" + kJobPods + "}}")),
                phrase);
  }
}

TEST_CASE("an empty list or map counts as given where it does in Kubernetes") {
  const PodCluster cluster;
  CHECK(CodeAndCauses(cluster.PostPod("p", "resources: {claims: []}")) ==
        "422 Forbidden spec.resources.claims");
  CHECK(CodeAndCauses(cluster.PostPod("p", "overhead: {}")) == "403");
  CHECK(
      CodeAndCauses(cluster.Post("/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers",
                                 NamedX(R"(maxReplicas: 2, behavior: {scaleUp: {policies: []}},
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d})"))) ==
      "422 Required spec.behavior.scaleUp.policies");
}

TEST_CASE("elsewhere an empty list is not stored, and changes nothing") {
  const PodCluster cluster;
  const Value made = cluster.MakePod("volumes: []");

  const Answer same = cluster.MergePatch(cluster.a, "{spec: {hostAliases: [], nodeSelector: {}}}");

  CHECK(same.body == made);
}

TEST_CASE("a new job's manager owns the labels that it inherits, and not the generated ones") {
  const Value metadata =
      Cluster().Create(std::string(kBatchHome) + "jobs", NamedX(kJobPods))["metadata"];

  CHECK(metadata["labels"]["job-name"] == Value("x"));
  CHECK(metadata["managedFields"].as_array().at(0)["fieldsV1"]["f:metadata"] ==
        Yaml("{'f:labels': {'.': {}, 'f:app': {}}}"));
}

TEST_CASE("an eviction may be sent as policy/v1beta1") {
  const PodCluster cluster;
  cluster.MakePod();

  CHECK(cluster
            .Post(cluster.a + "/eviction",
                  "{apiVersion: policy/v1beta1, kind: Eviction, metadata: {name: a}}")
            .code == 201);
  CHECK(cluster.Get(cluster.a).code == 404);
}

}  // namespace
}  // namespace keelson::test
