// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

TEST_CASE("admin access to devices is asked for and granted only in a labelled namespace") {
  const Cluster cluster;
  const std::string claims = "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims";
  const std::string templates =
      "/apis/resource.k8s.io/v1/namespaces/default/resourceclaimtemplates";
  const auto asks = [](const std::string& admin) {
    return "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: d, adminAccess: " +
           admin + "}}]}}";
  };
  const auto grants = [](const std::string& device) {
    return "status: {allocation: {devices: {results: [{request: r, driver: a.b, pool: p, device: " +
           device + ", adminAccess: true}]}}}";
  };
  const auto label = [&](const std::string& value) {
    cluster.MergePatch(
        "/api/v1/namespaces/default",
        "{metadata: {labels: {resource.kubernetes.io/admin-access: " + value + "}}}");
  };
  const std::string refused = "Forbidden spec.devices.requests[0].adminAccess";

  label("'True'");
  CheckCreates(cluster, claims, {{asks("true"), {refused}}, {asks("false"), {}}});
  CheckCreates(cluster, templates, {{"spec: {" + asks("true") + "}", {refused}}});
  cluster.Create(claims, "{metadata: {name: plain}, " + asks("false") + "}");
  cluster.Create(templates, "{metadata: {name: plain}, spec: {" + asks("false") + "}}");
  CheckPatches(cluster, claims + "/plain", {{asks("true"), {"Invalid spec"}}});
  CheckPatches(cluster, templates + "/plain", {{"spec: {" + asks("true") + "}", {"Invalid spec"}}});
  CheckPatches(cluster, claims + "/plain/status",
               {{grants("a"), {"Forbidden status.allocation.devices.results[0].adminAccess"}}});

  label("'true'");
  cluster.Create(claims, "{metadata: {name: admin}, " + asks("true") + "}");
  CheckPatches(cluster, claims + "/admin/status", {{grants("a"), {}}});

  label("null");
  CheckPatches(cluster, claims + "/admin", {{"metadata: {labels: {a: b}}", {}}});
  CheckPatches(cluster, claims + "/admin/status",
               {{grants("b"), {"Invalid status.allocation"}}, {"status: {allocation: null}", {}}});
}

}  // namespace
}  // namespace keelson::test
