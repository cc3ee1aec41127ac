// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

TEST_CASE("a RuntimeClass is validated, can be created by PUT, and keeps its handler") {
  const Cluster cluster;
  const std::string classes = "/apis/node.k8s.io/v1/runtimeclasses";
  CheckCreates(
      cluster, classes,
      {{"handler: A", {"Invalid handler"}},
       {"handler: a, overhead: {podFixed: {cpu: '-1'}}", {"Invalid overhead.limits[cpu]"}},
       {"handler: a, scheduling: {nodeSelector: {'-': a}}", {"Invalid scheduling.nodeSelector"}},
       {"handler: a, scheduling: {tolerations: [{key: a}, {key: a}]}",
        {"Duplicate scheduling.tolerations[1]"}}});
  CHECK(cluster.Put(classes + "/vm", Yaml("{metadata: {name: vm}, handler: a}")).code == 201);
  CheckPatches(cluster, classes + "/vm", {{"handler: b", {"Invalid handler"}}});
  CHECK(cluster.TableRow(classes)["Handler"] == "a");
}

}  // namespace
}  // namespace keelson::test
