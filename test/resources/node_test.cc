// SPDX-License-Identifier: Apache-2.0
#include "resources/pods.h"

namespace keelson::test {
namespace {

TEST_CASE("a new node keeps its status, and is tainted as not ready") {
  const Cluster cluster;
  const Value node =
      cluster.Create("/api/v1/nodes",
                     "{metadata: {name: a, labels: {node-role.kubernetes.io/edge: ''}},"
                     " spec: {unschedulable: true}, status: {capacity: {cpu: 2}}}");
  CHECK(node["status"]["allocatable"] == Yaml("cpu: '2'"));
  CHECK(node["spec"]["taints"] ==
        Yaml("[{key: node.kubernetes.io/not-ready, effect: NoSchedule}]"));
  const Value row = cluster.TableRow("/api/v1/nodes/a");
  CHECK(row["Status"] == "Unknown,SchedulingDisabled");
  CHECK(row["Roles"] == "edge");
  CHECK(cluster.Get("/api/v1/nodes?fieldSelector=metadata.namespace=a").code == 400);
}

TEST_CASE("a node's taints are validated, and its addresses for pods are set once") {
  const Cluster cluster;
  cluster.Create("/api/v1/nodes", "metadata: {name: a}");
  for (const auto& [spec, outcome] : std::vector<WriteCase>{
           {"{taints: [{key: k}]}", "422 Required metadata.taints[0].effect"},
           {"{podCIDR: x}", "422 Invalid spec.podCIDRs[0]"},
           {"{podCIDRs: [10.0.0.0/24, 10.0.1.0/24]}", "422 Invalid spec.podCIDRs"},
           {"{podCIDR: 10.0.0.0/24, providerID: p}", "200"},
           {"{podCIDR: 10.0.1.0/24}", "422 Forbidden spec.podCIDRs"},
           {"{providerID: q}", "422 Forbidden spec.providerID"}}) {
    INFO(spec);
    CHECK(CodeAndCauses(cluster.MergePatch("/api/v1/nodes/a", std::string("spec: ") + spec)) ==
          outcome);
  }
}

}  // namespace
}  // namespace keelson::test
