// SPDX-License-Identifier: Apache-2.0
#include <memory>
#include <string>
#include <vector>

#include "support/cluster.h"

namespace keelson::test {
namespace {

constexpr char kAppliedMap[] = "/api/v1/namespaces/default/configmaps/a";
constexpr char kAppliedDeployment[] = "/apis/apps/v1/namespaces/default/deployments/a";

Answer SendApply(const RestClient& client, const std::string& url, const std::string& yaml) {
  return client.Send("PATCH", url, Yaml(yaml), "application/apply-patch+yaml");
}

Answer ApplyMap(const RestClient& client, const std::string& query, const std::string& data) {
  return SendApply(client, kAppliedMap + query,
                   "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: " + data + "}");
}

Answer ApplyDeployment(const RestClient& client, const std::string& suffix, int replicas) {
  const std::string count = "replicas: " + std::to_string(replicas);
  return SendApply(client, kAppliedDeployment + suffix,
                   "{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, status: {" +
                       count + "}, spec: {" + count +
                       ", selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, "
                       "spec: {containers: [{name: c, image: i}]}}}}");
}

Value EntryOf(const Answer& object, const std::string& manager) {
  for (const Value& entry : object["metadata"]["managedFields"].as_array()) {
    if (entry["manager"].as_string() == manager) return entry;
  }
  return nullptr;
}

TEST_CASE("an apply needs a manager, creates, conflicts, and can be forced or tried") {
  const Cluster cluster;
  CHECK(ApplyMap(cluster, "", "{}").Causes() == std::vector<std::string>{"Required fieldManager"});
  CHECK(ApplyMap(cluster, "?fieldManager=one&dryRun=All", "{a: x}").code == 201);
  CHECK(ApplyMap(cluster, "?fieldManager=one", "{a: x}").code == 201);
  CHECK(ApplyMap(cluster, "?fieldManager=two", "{a: z}").code == 409);
  CHECK(ApplyMap(cluster, "?fieldManager=two&force=true", "{a: z}").code == 200);
  CHECK(cluster.Get(kAppliedMap)["data"] == Yaml("{a: z}"));
}

TEST_CASE("a write with no fieldManager is recorded under its user agent") {
  const Cluster cluster;
  http::Request request{.method = "POST", .target = "/api/v1/namespaces/default/configmaps"};
  request.headers.Set("User-Agent", "tool/1.2 (linux)");
  request.headers.Set("Content-Type", "application/json");
  request.body = R"({"metadata":{"name":"a"},"data":{"a":"x"}})";
  CHECK(EntryOf(cluster.Send(request), "tool")["operation"] == "Update");
}

TEST_CASE("an empty list of managedFields clears them, and leaving them out does not") {
  const Cluster cluster;
  ApplyMap(cluster, "?fieldManager=one", "{a: x}");
  CHECK(EntryOf(cluster.Put(kAppliedMap, Yaml("{metadata: {name: a}, data: {a: x}}")), "one")
            .is_map());
  const Answer cleared =
      GENERATE(true, false)
          ? cluster.MergePatch(kAppliedMap, "metadata: {managedFields: []}")
          : cluster.Put(kAppliedMap,
                        Yaml("{metadata: {name: a, managedFields: []}, data: {a: x}}"));
  CHECK(cleared.code == 200);
  CHECK(cleared["metadata"]["managedFields"].is_null());
}

TEST_CASE("an owner reference that is sent twice is kept once, with a warning") {
  const std::string owner = "{apiVersion: v1, kind: X, name: x, uid: u}";
  const Answer created =
      Cluster().Post("/api/v1/namespaces/default/configmaps",
                     "metadata: {name: a, ownerReferences: [" + owner + ", " + owner + "]}");
  CHECK(created["metadata"]["ownerReferences"] == Yaml("[" + owner + "]"));
  CHECK(created.warnings.size() == 1);
}

TEST_CASE("the status is owned through its subresource alone") {
  const Cluster cluster;
  CHECK(EntryOf(ApplyDeployment(cluster, "?fieldManager=one", 1), "one")["fieldsV1"]["f:status"]
            .is_null());
  const Value entry = EntryOf(ApplyDeployment(cluster, "/status?fieldManager=two", 2), "two");
  CHECK(entry["subresource"] == "status");
  CHECK(entry["fieldsV1"] == Yaml("{'f:status': {'f:replicas': {}}}"));
}

TEST_CASE("a later apply whose changes are all undone keeps the version") {
  const auto clock = std::make_shared<ManualClock>();
  ControlPlaneOptions options;
  options.server.api.clock = clock;
  const Cluster cluster(std::move(options));
  const Answer first = ApplyDeployment(cluster, "?fieldManager=one", 1);
  clock->Advance(absl::Seconds(5));
  CHECK(ApplyDeployment(cluster, "?fieldManager=one", 1)["metadata"] == first["metadata"]);
}

TEST_CASE("a write to the scale changes the parent's replicas and takes them from their owner") {
  const Cluster cluster;
  const std::string scale = std::string(kAppliedDeployment) + "/scale";
  CHECK(cluster.Get(scale).code == 404);
  ApplyDeployment(cluster, "?fieldManager=one", 2);
  CHECK(cluster.Get(scale)["status"] == Yaml("{replicas: 0, selector: a=b}"));
  CHECK(cluster.MergePatch(scale, "spec: {replicas: -1}").code == 422);
  CHECK(cluster.MergePatch(scale + "?fieldManager=two", "spec: {replicas: 5}").code == 200);

  const Answer parent = cluster.Get(kAppliedDeployment);
  CHECK(parent["spec"]["replicas"] == 5);
  CHECK(EntryOf(parent, "two")["apiVersion"] == "apps/v1");
  CHECK(ApplyDeployment(cluster, "?fieldManager=one", 2).Causes() ==
        std::vector<std::string>{"FieldManagerConflict .spec.replicas"});
}

TEST_CASE("a field is the same field in every version of its kind") {
  const Cluster cluster;
  const auto apply = [&](const std::string& version, const std::string& more) {
    return SendApply(
        cluster,
        "/apis/autoscaling/" + version +
            "/namespaces/default/horizontalpodautoscalers/a?fieldManager=" + version,
        "{apiVersion: autoscaling/" + version +
            ", kind: HorizontalPodAutoscaler, metadata: {name: a}, spec: {maxReplicas: "
            "3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, " +
            more + "}}");
  };
  const std::string metrics =
      "metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, "
      "averageUtilization: ";
  REQUIRE(apply("v1", "targetCPUUtilizationPercentage: 50").code == 201);
  CHECK(apply("v2", metrics + "60}}}]")["details"]["causes"].as_array().at(0)["field"] ==
        ".spec.targetCPUUtilizationPercentage");
  REQUIRE(apply("v2", metrics + "50}}}]").code == 200);
  CHECK(apply("v1", "")["spec"]["targetCPUUtilizationPercentage"] == 50);
}

TEST_CASE("an applied item without its required key is refused by validation") {
  const Cluster cluster;
  const Answer refused = SendApply(
      cluster, "/api/v1/namespaces/default/pods/a?fieldManager=one",
      "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{image: x}]}}");
  CHECK(refused.Causes() == std::vector<std::string>{"Required spec.containers[0].name"});
}

TEST_CASE("a scale with another uid conflicts on the parent in a PUT, and on itself in a PATCH") {
  const Cluster cluster;
  const std::string scale = std::string(kAppliedDeployment) + "/scale";
  const std::string other = "{metadata: {name: a, uid: x}}";
  ApplyDeployment(cluster, "?fieldManager=one", 2);
  CHECK(cluster.Put(scale, Yaml(other))["details"]["kind"] == "deployments");
  CHECK(cluster.MergePatch(scale, other)["details"]["kind"] == "deployments/scale");
}

}  // namespace
}  // namespace keelson::test
