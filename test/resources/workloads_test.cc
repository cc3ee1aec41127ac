// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

// A collection, and a valid object for it named "x".
struct Workload {
  std::string path;
  std::string yaml;

  std::string item() const { return path + "/x"; }
};

Workload MakeWorkload(const std::string& prefix, const std::string& plural,
                      const std::string& spec) {
  return {prefix + "/namespaces/default/" + plural, "{metadata: {name: x}, spec: {" + spec + "}}"};
}

std::string PodsRestarting(const std::string& policy) {
  return "template: {metadata: {labels: {app: a}}, spec: {restartPolicy: " + policy +
         ", containers: [{name: c, image: i}]}}";
}

Workload Apps(const std::string& plural) {
  return MakeWorkload("/apis/apps/v1", plural,
                      "selector: {matchLabels: {app: a}}, " + PodsRestarting("Always"));
}
Workload Controllers() {
  return MakeWorkload("/api/v1", "replicationcontrollers", PodsRestarting("Always"));
}
Workload Jobs() { return MakeWorkload("/apis/batch/v1", "jobs", PodsRestarting("Never")); }
Workload CronJobs() {
  return MakeWorkload("/apis/batch/v1", "cronjobs",
                      "schedule: '@daily', jobTemplate: {spec: {" + PodsRestarting("Never") + "}}");
}
Workload Budgets() { return MakeWorkload("/apis/policy/v1", "poddisruptionbudgets", ""); }
Workload Autoscalers(const std::string& version = "v2") {
  return MakeWorkload(
      "/apis/autoscaling/" + version, "horizontalpodautoscalers",
      "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 3");
}

void Overlay(const Value& changes, Value& base) {
  if (!changes.is_map()) {
    base = changes;
    return;
  }
  Value::Map& members = base.mutable_map();
  for (const auto& [key, value] : changes.as_map()) Overlay(value, members[key]);
}

Answer CreateWith(const Cluster& cluster, const Workload& workload, const std::string& spec,
                  const std::string& query = "") {
  Value object = Yaml(workload.yaml);
  Overlay(Yaml("{spec: {" + spec + "}}"), object);
  return cluster.Send("POST", workload.path + query, object);
}

// An edit, and the causes for which it is refused; none if it is accepted.
struct Verdict {
  std::string edit;
  std::string causes;
};

void CheckVerdict(const Answer& answer, const Verdict& verdict) {
  INFO(verdict.edit << "\n" << answer.body);
  CHECK((answer.code < 300) == verdict.causes.empty());
  CHECK(absl::StrJoin(answer.Causes(), ", ") == verdict.causes);
}

void CheckSpecs(const Workload& workload, const std::vector<Verdict>& verdicts) {
  const Cluster cluster;
  for (const Verdict& verdict : verdicts) {
    CheckVerdict(CreateWith(cluster, workload, verdict.edit, "?dryRun=All"), verdict);
  }
}

// Each accepted edit stays for the next. One that starts with "status" goes to that subresource.
void CheckEdits(const Workload& workload, const std::string& spec,
                const std::vector<Verdict>& verdicts) {
  const Cluster cluster;
  REQUIRE(CreateWith(cluster, workload, spec).code == 201);
  for (const Verdict& verdict : verdicts) {
    const std::string path =
        workload.item() + (verdict.edit.starts_with("status") ? "/status" : "");
    CheckVerdict(cluster.MergePatch(path, "{" + verdict.edit + "}"), verdict);
  }
}

TEST_CASE("workloads get the defaults of Kubernetes") {
  const Cluster cluster;
  const std::vector<std::pair<Workload, std::string>> defaults = {
      {Apps("deployments"),
       "{replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600, strategy: "
       "{type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}"},
      {Apps("daemonsets"),
       "{updateStrategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}}"},
      {Apps("statefulsets"),
       "{podManagementPolicy: OrderedReady, updateStrategy: {type: RollingUpdate, rollingUpdate: "
       "{partition: 0}}, persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: "
       "Retain}}"},
      {Controllers(), "{replicas: 1, selector: {app: a}}"},
      {Jobs(), "{completions: 1, parallelism: 1, backoffLimit: 6, completionMode: NonIndexed}"},
      {CronJobs(), "{concurrencyPolicy: Allow, suspend: false, successfulJobsHistoryLimit: 3}"},
      {Autoscalers("v1"), "{minReplicas: 1, targetCPUUtilizationPercentage: 80}"},
  };
  for (const auto& [workload, yaml] : defaults) {
    const Value created = cluster.Create(workload.path, workload.yaml);
    const Value expected = Yaml(yaml);
    INFO(workload.path);
    for (const auto& [key, value] : expected.as_map()) CHECK(created["spec"][key] == value);
  }
}

TEST_CASE("a controller must select its own pods, and keep them running") {
  for (const char* plural : {"deployments", "replicasets", "statefulsets", "daemonsets"}) {
    CheckSpecs(Apps(plural),
               {{"selector: {matchLabels: {app: b}}", "Invalid spec.template.metadata.labels"},
                {"selector: {matchLabels: null}", "Invalid spec.selector"},
                {"minReadySeconds: -1", "Invalid spec.minReadySeconds"},
                {"template: {spec: {containers: []}}", "Required spec.template.spec.containers"},
                {"template: {spec: {restartPolicy: Never}}",
                 "NotSupported spec.template.spec.restartPolicy"}});
  }
  CheckSpecs(Controllers(), {{"selector: {app: b}", "Invalid spec.template.metadata.labels"},
                             {"template: null", "Required spec.selector, Required spec.template"}});
}

TEST_CASE("a rollout must be able to make progress") {
  CheckSpecs(
      Apps("deployments"),
      {{"strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}",
        "Invalid spec.strategy.rollingUpdate.maxUnavailable"},
       {"strategy: {rollingUpdate: {maxSurge: 200%}}", ""},
       {"strategy: {type: Recreate, rollingUpdate: {}}", "Forbidden spec.strategy.rollingUpdate"},
       {"minReadySeconds: 600", "Invalid spec.progressDeadlineSeconds"}});
  CheckSpecs(Apps("daemonsets"), {{"updateStrategy: {rollingUpdate: {maxSurge: 1}}",
                                   "Invalid spec.updateStrategy.rollingUpdate.maxSurge"},
                                  {"updateStrategy: {rollingUpdate: {maxUnavailable: 0}}",
                                   "Required spec.updateStrategy.rollingUpdate.maxUnavailable"}});
}

TEST_CASE("a deployment keeps its selector, and its counts add up") {
  CheckEdits(Apps("deployments"), "",
             {{"spec: {selector: {matchLabels: {b: c}}, template: {metadata: {labels: {b: c}}}}",
               "Invalid spec.selector"},
              {"status: {replicas: 2, readyReplicas: 1, availableReplicas: 2}",
               "Invalid status.availableReplicas"},
              {"status: {replicas: 2, updatedReplicas: 2, collisionCount: 1}", ""},
              {"status: {collisionCount: 0}", "Invalid status.collisionCount"}});
}

TEST_CASE("a stateful set's pods can mount its claims, which never change") {
  CheckEdits(Apps("statefulsets"),
             "volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: [ReadWriteOnce], "
             "resources: {requests: {storage: 1Gi}}}}]",
             {{"spec: {template: {spec: {containers: [{name: c, image: i, volumeMounts: [{name: d, "
               "mountPath: /d}]}]}}}",
               ""},
              {"spec: {volumeClaimTemplates: [{metadata: {name: d}}]}", "Forbidden spec"},
              {"spec: {serviceName: s}", "Forbidden spec"}});
}

TEST_CASE("a stateful set's claim templates are served as whole objects") {
  const Answer set = CreateWith(Cluster(), Apps("statefulsets"),
                                "volumeClaimTemplates: [{metadata: {name: d}, spec: {accessModes: "
                                "[ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]");
  REQUIRE(set.code == 201);
  const Value& claim = set["spec"]["volumeClaimTemplates"].as_array().at(0);
  CHECK(claim["kind"] == "PersistentVolumeClaim");
  CHECK(claim["status"]["phase"] == "Pending");
}

TEST_CASE("a daemon set counts the changes to its template") {
  const Cluster cluster;
  const Workload sets = Apps("daemonsets");
  cluster.Create(sets.path, sets.yaml);
  cluster.MergePatch(sets.item(), "{spec: {minReadySeconds: 1}}");
  const Answer set = cluster.MergePatch(sets.item(), "{spec: {template: {spec: {hostname: h}}}}");
  CHECK(set["metadata"]["generation"] == 3);
  CHECK(set["metadata"]["annotations"]["deprecated.daemonset.template.generation"] == "2");
}

TEST_CASE("a controller revision's data is fixed") {
  CheckEdits({"/apis/apps/v1/namespaces/default/controllerrevisions",
              "{metadata: {name: x}, data: {a: 1}}"},
             "", {{"revision: 2", ""}, {"data: {a: 2}", "Invalid data"}});
}

TEST_CASE("scaling a workload changes its replicas") {
  const Cluster cluster;
  for (const Workload& workload :
       {Apps("deployments"), Apps("replicasets"), Apps("statefulsets"), Controllers()}) {
    cluster.Create(workload.path, workload.yaml);
    const Answer scale = cluster.MergePatch(workload.item() + "/scale", "{spec: {replicas: 4}}");
    CHECK(scale["status"]["selector"] == "app=a");
    CHECK(cluster.Get(workload.item())["spec"]["replicas"] == 4);
  }
}

TEST_CASE("a job selects its pods by its uid, and orphans them unless told otherwise") {
  const Cluster cluster;
  const Value job = cluster.Create(Jobs().path, Jobs().yaml);
  CHECK(job["spec"]["selector"]["matchLabels"]["batch.kubernetes.io/controller-uid"] ==
        job["metadata"]["uid"]);
  CHECK(job["spec"]["template"]["metadata"]["labels"]["job-name"] == "x");
  CHECK(job["metadata"]["labels"] == job["spec"]["template"]["metadata"]["labels"]);
  CHECK(cluster.TableRow(Jobs().path)["Completions"] == "0/1");
  const Answer deleted = cluster.Delete(Jobs().item());
  CHECK(deleted["metadata"]["finalizers"] == Yaml("[orphan]"));
  CHECK(deleted.warnings.size() == 1);
}

TEST_CASE("a job's policies must fit its mode") {
  const std::string indexed = "completionMode: Indexed, completions: 5, ";
  CheckSpecs(
      Jobs(),
      {{"selector: {matchLabels: {app: a}}", "Invalid spec.selector"},
       {"selector: {matchLabels: {app: a}}, manualSelector: true", ""},
       {"template: {spec: {restartPolicy: Always}}", "Required spec.template.spec.restartPolicy"},
       {"backoffLimitPerIndex: 1", "Invalid spec.backoffLimitPerIndex"},
       {"managedBy: nobody", "Invalid spec.managedBy"},
       {"podFailurePolicy: {rules: [{action: Ignore}]}", "Invalid spec.podFailurePolicy.rules[0]"},
       {indexed + "successPolicy: {rules: [{succeededIndexes: '0,2-4', succeededCount: 4}]}", ""},
       {indexed + "successPolicy: {rules: [{succeededIndexes: '3-5'}]}",
        "Invalid spec.successPolicy.rules[0].succeededIndexes"}});
}

TEST_CASE("a job can be placed until it starts, and ends only once") {
  const std::string complete = "{type: Complete, status: 'True'}";
  const std::string end = "completionTime: '2020-01-01T00:05:00Z'";
  CheckEdits(
      Jobs(), "suspend: true",
      {{"spec: {template: {spec: {nodeSelector: {a: b}}}}", ""},
       {"spec: {template: {spec: {hostname: h}}}", "Invalid spec.template"},
       {"spec: {completions: 2}", "Invalid spec.completions"},
       {"status: {startTime: '2020-01-01T00:00:00Z', succeeded: 1}", ""},
       {"spec: {template: {spec: {nodeSelector: {a: c}}}}", "Invalid spec.template"},
       {"status: {succeeded: 0}", "Invalid status.succeeded"},
       {"status: {conditions: [" + complete + "], " + end + "}", "Invalid status.conditions"},
       {"status: {conditions: [{type: SuccessCriteriaMet, status: 'True'}, " + complete + "], " +
            end + "}",
        ""},
       {"status: {active: 1}", "Invalid status.active"}});
}

TEST_CASE("a cron job needs a schedule that can be read, and a zone of its own") {
  std::vector<Verdict> verdicts = {{"timeZone: UTC", ""},
                                   {"timeZone: Local", "Invalid spec.timeZone"},
                                   {"timeZone: ../zoneinfo/UTC", "Invalid spec.timeZone"}};
  for (const std::string good : {"*/5 0-6 ? JAN-mar sun,6", "@hourly", "@every 1h30m"}) {
    verdicts.push_back({"schedule: '" + good + "'", ""});
  }
  for (const std::string bad : {"* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "* * * * 7",
                                "@never", "@every day", "TZ=UTC * * * * *", "TZ=UTC"}) {
    verdicts.push_back({"schedule: '" + bad + "'", "Invalid spec.schedule"});
  }
  CheckSpecs(CronJobs(), verdicts);
}

TEST_CASE("a disruption budget has one limit") {
  CheckSpecs(Budgets(), {{"minAvailable: 100%", ""},
                         {"minAvailable: 101%", "Invalid spec.minAvailable"},
                         {"minAvailable: 1, maxUnavailable: 1", "Invalid spec"}});
}

TEST_CASE("an autoscaler's metrics need a source and a target") {
  CheckSpecs(
      Autoscalers(),
      {{"minReplicas: 4", "Invalid spec.maxReplicas"},
       {"metrics: [{type: Pods}]", "Required spec.metrics[0].pods"},
       {"metrics: [{type: Pods, pods: {metric: {name: m}, target: {type: Value, value: 1}}}]",
        "Required spec.metrics[0].pods.target.averageValue"},
       {"behavior: {scaleUp: {selectPolicy: Any}}",
        "NotSupported spec.behavior.scaleUp.selectPolicy"}});
}

TEST_CASE("an autoscaler loses nothing when it is written back as v1") {
  const Cluster cluster;
  REQUIRE(CreateWith(cluster, Autoscalers(), R"(
      behavior: {scaleDown: {stabilizationWindowSeconds: 60}},
      metrics: [
        {type: External, external: {metric: {name: queue, selector: {matchLabels: {a: b}}},
                                    target: {type: AverageValue, averageValue: 30}}},
        {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}])")
              .code == 201);
  const Answer before = cluster.MergePatch(Autoscalers().item() + "/status", R"({status: {
      conditions: [{type: AbleToScale, status: 'True'}],
      currentMetrics: [{type: External, external: {metric: {name: queue},
                                                   current: {value: 9, averageValue: 3}}}]}})");
  const std::string v1 = Autoscalers("v1").item();
  const Answer view = cluster.Get(v1);
  CHECK(view["spec"]["targetCPUUtilizationPercentage"] == 50);
  CHECK(view["metadata"]["annotations"].as_map().size() == 4);
  REQUIRE(cluster.Put(v1, view.body).code == 200);
  REQUIRE(cluster.Put(v1 + "/status", view.body).code == 200);

  const Answer after = cluster.Get(Autoscalers().item());
  CHECK(after["spec"] == before["spec"]);
  CHECK(after["status"] == before["status"]);
  CHECK(after["metadata"]["annotations"].is_null());
  CHECK(cluster.TableRow(Autoscalers("v1").path)["Targets"] == "3/30 (avg), cpu: <unknown>/50%");
}

}  // namespace
}  // namespace keelson::test
