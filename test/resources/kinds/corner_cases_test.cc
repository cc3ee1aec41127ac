// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <vector>

#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

TEST_CASE("a list item with no key leaves an object with no field managers") {
  const Cluster cluster;
  const std::string accounts = "/api/v1/namespaces/default/serviceaccounts";
  CHECK(cluster
            .Create(accounts,
                    "{metadata: {name: a}, secrets: [{name: a}]}")["metadata"]["managedFields"]
            .is_array());
  const Answer patched = cluster.MergePatch(accounts + "/a", "secrets: [{}]");
  CHECK(patched.code == 200);
  CHECK(patched["metadata"]["managedFields"].is_null());
}

TEST_CASE("an empty list or map is a change where Kubernetes compares strictly") {
  const Cluster cluster;
  const std::string classes = "/apis/storage.k8s.io/v1/storageclasses";
  cluster.Create(classes, "{metadata: {name: a}, provisioner: a, parameters: {}}");
  CheckPatches(cluster, classes + "/a",
               {{"allowVolumeExpansion: true", {}}, {"parameters: {}", {"Forbidden parameters"}}});

  const std::string policies = "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies";
  cluster.Create(policies, "{metadata: {name: a}, spec: {egress: []}}");
  CHECK(cluster.MergePatch(policies + "/a",
                           "metadata: {labels: {a: b}}")["metadata"]["generation"] == 1);
  CHECK(cluster.MergePatch(policies + "/a", "spec: {egress: []}")["metadata"]["generation"] == 2);
}

TEST_CASE("the taints and avoided pods in a node's annotations are validated") {
  const Cluster cluster;
  const auto causes = [&](const std::string& name, const std::string& json) {
    return cluster
        .Post("/api/v1/nodes?dryRun=All",
              "metadata: {name: a, annotations: {scheduler.alpha.kubernetes.io/" + name + ": '" +
                  json + "'}}")
        .Causes();
  };
  using Causes = std::vector<std::string>;
  const std::string at = " metadata.annotations.scheduler.alpha.kubernetes.io/";
  CHECK(causes("taints", R"([{"key": "a", "effect": "NoSchedule"}])").empty());
  CHECK(causes("taints", R"([{"key": "a"}])") == Causes{"Required" + at + "taints[0].effect"});
  CHECK(causes("taints", "x") == Causes{"Invalid metadata.annotations"});
  CHECK(causes("preferAvoidPods", R"({"preferAvoidPods": [{}]})") ==
        Causes{"Required" + at + "preferAvoidPods[0].PodSignature"});
}

TEST_CASE("each version of Event reports bad metadata as Kubernetes does") {
  const Cluster cluster;
  using Causes = std::vector<std::string>;
  const std::string metadata = "metadata: {name: a, labels: {a: a b}, finalizers: [a]}";
  const std::string core = "/api/v1/namespaces/default/events";
  CHECK(cluster.Post(core, metadata).Causes() == Causes{"Invalid metadata.labels"});
  CHECK(cluster.Post(core, "{" + metadata + ", involvedObject: {namespace: other}}").Causes() ==
        Causes{"Invalid involvedObject.namespace"});
  CHECK(cluster
            .Post("/apis/events.k8s.io/v1/namespaces/default/events",
                  "{" + metadata + ", type: Normal}")
            .Causes() ==
        Causes{"Invalid metadata.finalizers[0]", "Invalid metadata.labels", "Required eventTime"});
}

TEST_CASE("a policy's warning must point at a field by JSONPath") {
  const Cluster cluster;
  const std::string policies = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
  cluster.Create(policies, R"({metadata: {name: a}, spec: {validations: [{expression: 'true'}],
      matchConstraints: {resourceRules: [{apiGroups: [example.com], apiVersions: [v1],
                                          operations: [CREATE], resources: [none]}]}}})");
  const auto code = [&](const std::string& path) {
    return cluster
        .MergePatch(policies + "/a/status",
                    "status: {typeChecking: {expressionWarnings: [{warning: w, fieldRef: \"" +
                        path + "\"}]}}")
        .code;
  };
  for (const char* path : {"spec.validations[0].expression", "a[*]['b']", "..a[1:2]", "a/b"}) {
    CAPTURE(path);
    CHECK(code(path) == 200);
  }
  for (const char* path : {"*", "../up", "a[0", "a[b]", "'a", "1.2.3"}) {
    CAPTURE(path);
    CHECK(code(path) == 422);
  }
}

}  // namespace
}  // namespace keelson::test
