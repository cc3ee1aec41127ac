// SPDX-License-Identifier: Apache-2.0
//
// Updates of objects that another server stored, under other rules or feature gates.
#include <memory>
#include <string>

#include "keelson/storage/memory.h"
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

constexpr char kRelabel[] = "metadata: {labels: {edited: again}}";
constexpr char kOddSelector[] = "{matchExpressions: [{key: a, operator: In, values: [a b]}]}";

class StoredCase {
 protected:
  // Stores an object named "old", in the namespace "default" if `key` says so.
  void Plant(const std::string& key, const std::string& yaml) const {
    Value object = Yaml("{" + yaml + "}");
    Value& metadata = object.Ensure("metadata");
    metadata.Ensure("name") = "old";
    metadata.Ensure("uid") = "u";
    if (key.ends_with("/default")) metadata.Ensure("namespace") = "default";
    REQUIRE_OK(storage_->Put(TestContext(), "/registry/" + key + "/old", ToJson(object), {}));
  }

  const std::shared_ptr<Storage> storage_ = MakeMemoryStorage();
  const Cluster cluster_{{.server = {.storage = storage_}}};
};

TEST_CASE_METHOD(StoredCase, "a bad value in a stored selector excuses values, and nothing else") {
  const std::string policies = "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies";
  const std::string odd = kOddSelector;
  CheckCreates(cluster_, policies,
               {{"spec: {podSelector: " + odd + "}",
                 {"Invalid spec.podSelector.matchExpressions[0].values[0]"}}});
  Plant("networkpolicies/default",
        "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: " + odd + "}");
  CheckPatches(
      cluster_, policies + "/old",
      {{kRelabel, {}},
       {"spec: {ingress: [{from: [{namespaceSelector: " + odd + "}]}]}", {}},
       {"spec: {podSelector: {matchLabels: {a: a b}}}", {"Invalid spec.podSelector.matchLabels"}},
       {"spec: {podSelector: {matchExpressions: null}, ingress: null}", {}},
       {"spec: {podSelector: " + odd + "}",
        {"Invalid spec.podSelector.matchExpressions[0].values[0]"}}});

  Plant("csistoragecapacities/default",
        "apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a, "
        "nodeTopology: " +
            odd);
  CheckPatches(cluster_, "/apis/storage.k8s.io/v1/namespaces/default/csistoragecapacities/old",
               {{"capacity: 1Gi", {}}});
}

TEST_CASE_METHOD(StoredCase, "a stored claim keeps its selector and its data source") {
  Plant("persistentvolumeclaims/default",
        "apiVersion: v1, kind: PersistentVolumeClaim, spec: {accessModes: [ReadWriteOnce], "
        "resources: {requests: {storage: 1Gi}}, dataSource: {apiGroup: Not_A_Group, kind: A, name: "
        "a}, selector: " +
            std::string(kOddSelector) + "}");
  const std::string path = "/api/v1/namespaces/default/persistentvolumeclaims/old";

  CheckPatches(cluster_, path, {{kRelabel, {}}, {"spec: {selector: null}", {"Forbidden spec"}}});
  CHECK(cluster_.Get(path)["spec"]["dataSourceRef"]["apiGroup"] == "Not_A_Group");
}

TEST_CASE_METHOD(StoredCase,
                 "a volume's node affinity may only move from beta labels to stable ones") {
  const auto affinity = [](const std::string& key) {
    return "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: " + key +
           ", operator: In, values: [a b]}]}]}}";
  };
  Plant("persistentvolumes",
        "apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: "
        "{storage: 1Gi}, local: {path: /a}, " +
            affinity("beta.kubernetes.io/os") + "}");
  CheckPatches(cluster_, "/api/v1/persistentvolumes/old",
               {{"spec: {" + affinity("kubernetes.io/arch") + "}", {"Invalid nodeAffinity"}},
                {"spec: {" + affinity("kubernetes.io/os") + "}", {}},
                {"spec: {" + affinity("beta.kubernetes.io/os") + "}", {"Invalid nodeAffinity"}}});
}

TEST_CASE_METHOD(StoredCase, "subsets are judged only when they change") {
  Plant("services/endpoints/default",
        "apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: nowhere, hostname: A_}]}]");
  CheckPatches(
      cluster_, "/api/v1/namespaces/default/endpoints/old",
      {{kRelabel, {}},
       {"metadata: {labels: {a: a b}}", {"Invalid metadata.labels"}},
       {"subsets: [{addresses: [{ip: nowhere}]}]", {"Invalid subsets[0].addresses[0].ip"}}});
}

TEST_CASE_METHOD(StoredCase, "a Service may keep the bad addresses that it has, and gain none") {
  Plant("services/specs/default",
        "apiVersion: v1, kind: Service, spec: {type: LoadBalancer, clusterIP: 10.0.0.9, "
        "clusterIPs: [10.0.0.9], ports: [{port: 80, nodePort: 30080}], loadBalancerSourceRanges: "
        "[near]}, status: {loadBalancer: {ingress: [{ip: here}]}}");
  const std::string path = "/api/v1/namespaces/default/services/old";
  CheckPatches(cluster_, path,
               {{"spec: {loadBalancerSourceRanges: [192.0.2.0/24, near]}", {}},
                {"spec: {loadBalancerSourceRanges: [near, far]}",
                 {"Invalid spec.LoadBalancerSourceRanges[1]"}}});
  CheckPatches(cluster_, path + "/status",
               {{"status: {loadBalancer: {ingress: [{ip: here}, {ip: there}]}}",
                 {"Invalid status.loadBalancer.ingress[1].ip"}}});
}

TEST_CASE_METHOD(StoredCase, "a Service from before dual stack is read with its lists") {
  Plant("services/specs/default",
        "apiVersion: v1, kind: Service, spec: {clusterIP: 10.0.0.9, ports: [{port: 80}]}");
  const std::string path = "/api/v1/namespaces/default/services/old";
  const Value spec = cluster_.Get(path)["spec"];
  CHECK(spec["clusterIPs"] == Yaml("[10.0.0.9]"));
  CHECK(spec["ipFamilies"] == Yaml("[IPv4]"));
  CheckPatches(cluster_, path, {{kRelabel, {}}});
}

TEST_CASE_METHOD(StoredCase, "an Ingress is excused from the rules that it already breaks") {
  const auto rule = [](const std::string& host, const std::string& path, const std::string& name) {
    return "{host: '" + host + "', http: {paths: [{pathType: Exact, path: " + path +
           ", backend: {service: {name: " + name + ", port: {number: 80}}}}]}}";
  };
  Plant(
      "ingress/default",
      "apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {tls: [{secretName: A_}], rules: [" +
          rule("*.example.com", "relative", "web") + ", " + rule("example.com", "/", "1web") +
          "]}");
  CheckPatches(
      cluster_, "/apis/networking.k8s.io/v1/namespaces/default/ingresses/old",
      {{kRelabel, {}},
       {"spec: {rules: [" + rule("example.com", "relative", "web") + "]}",
        {"Invalid spec.rules[0].http.paths[0].path"}},
       {"spec: {tls: [{secretName: B_}], rules: [" + rule("example.com", "/", "web") + "]}", {}},
       {"spec: {rules: [" + rule("*.example.com", "relative", "1web") + "]}",
        {"Invalid spec.rules[0].http.paths[0].path",
         "Invalid spec.rules[0].http.paths[0].backend.service.name"}}});
}

TEST_CASE_METHOD(StoredCase, "a webhook's stored options and unchanged conditions are excused") {
  const auto webhooks = [](const std::string& expression, int timeout) {
    return "webhooks: [{name: a.example.com, clientConfig: {url: 'https://127.0.0.1:9'}, "
           "sideEffects: Some, admissionReviewVersions: [v9], objectSelector: " +
           std::string(kOddSelector) + ", matchConditions: [{name: a, expression: " + expression +
           "}], timeoutSeconds: " + std::to_string(timeout) + "}]";
  };
  Plant("validatingwebhookconfigurations",
        "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, " +
            webhooks("unknown", 5));
  CheckPatches(cluster_,
               "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/old",
               {{webhooks("unknown", 6), {}},
                {webhooks("unknown", 60), {"Invalid webhooks[0].timeoutSeconds"}},
                {webhooks("other", 6), {"Invalid webhooks[0].matchConditions[0].expression"}}});
}

TEST_CASE_METHOD(StoredCase, "a field behind a gate stays in an object that has it") {
  const std::string leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  CHECK(cluster_
            .Create(leases, "{metadata: {name: new}, spec: {strategy: a.b/c}}")["spec"]["strategy"]
            .is_null());
  Plant("leases/default",
        "apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {strategy: a.b/c}");
  CHECK(cluster_.MergePatch(leases + "/old", "spec: {holderIdentity: a}")["spec"]["strategy"] ==
        "a.b/c");
  CheckPatches(cluster_, leases + "/old",
               {{"spec: {strategy: Any}", {"NotSupported spec.strategy.strategy"}}});

  Plant("csidrivers",
        "apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: "
        "{nodeAllocatableUpdatePeriodSeconds: 30}");
  CheckPatches(cluster_, "/apis/storage.k8s.io/v1/csidrivers/old",
               {{"spec: {nodeAllocatableUpdatePeriodSeconds: 5}",
                 {"Invalid spec.nodeAllocatableUpdatePeriodSeconds"}}});
}

TEST_CASE_METHOD(StoredCase, "a node's status can be written whatever its pod range is") {
  Plant("minions", "apiVersion: v1, kind: Node, spec: {podCIDR: nowhere}");
  CheckPatches(cluster_, "/api/v1/nodes/old/status", {{"status: {phase: Running}", {}}});
  CheckPatches(cluster_, "/api/v1/nodes/old", {{kRelabel, {"Invalid spec.podCIDRs[0]"}}});
}

}  // namespace
}  // namespace keelson::test
