// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/time.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

const std::string kComponents = "/api/v1/componentstatuses";

Value HealthOf(const Cluster& cluster, const std::string& name) {
  return cluster.TableRow(kComponents + "/" + name)["Status"];
}

TEST_CASE("component statuses can be read and selected, with a warning, and not written") {
  const Cluster cluster;
  const Answer all = cluster.Get(kComponents);
  CHECK(all["items"].as_array().size() == 3);
  CHECK(all.warnings.size() == 1);
  CHECK(cluster.Get(kComponents + "?fieldSelector=metadata.name=etcd-0")["items"] ==
        Yaml("[{metadata: {name: etcd-0}, conditions: [{type: Healthy, status: 'True', message: "
             "ok}]}]"));
  CHECK(cluster.Get(kComponents + "?labelSelector=a")["items"].as_array().empty());
  CHECK(cluster.Get(kComponents + "?fieldSelector=spec.a=b").code == 400);
  CHECK(cluster.Get(kComponents + "/kubelet").code == 404);
  CHECK(cluster.Delete(kComponents + "/etcd-0").code == 405);
}

TEST_CASE("a scheduler is healthy while it holds its Lease") {
  const auto clock = std::make_shared<ManualClock>();
  const Cluster cluster({.server = {.api = {.clock = clock}}});
  CHECK(HealthOf(cluster, "scheduler") == "Unhealthy");

  cluster.Create("/apis/coordination.k8s.io/v1/namespaces/kube-system/leases",
                 "{metadata: {name: kube-scheduler}, spec: {holderIdentity: a, "
                 "leaseDurationSeconds: 15, renewTime: '" +
                     FormatRfc3339Micro(clock->Now()) + "'}}");
  CHECK(HealthOf(cluster, "scheduler") == "Healthy");
  CHECK(HealthOf(cluster, "controller-manager") == "Unhealthy");

  clock->Advance(absl::Seconds(15));
  CHECK(HealthOf(cluster, "scheduler") == "Unhealthy");
}

TEST_CASE("the built-in controllers count as a scheduler and a controller manager") {
  const Cluster cluster({.controllers = true});
  CHECK(HealthOf(cluster, "scheduler") == "Healthy");
  CHECK(HealthOf(cluster, "controller-manager") == "Healthy");
}

}  // namespace
}  // namespace keelson::test
