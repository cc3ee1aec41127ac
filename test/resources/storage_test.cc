// SPDX-License-Identifier: Apache-2.0
#include "support/cluster.h"
#include "support/rule_cases.h"

namespace keelson::test {
namespace {

constexpr char kClaims[] = "/api/v1/namespaces/default/persistentvolumeclaims";
constexpr char kStorageClasses[] = "/apis/storage.k8s.io/v1/storageclasses";

Value CreateClaim(const Cluster& cluster, const std::string& name, const std::string& more = "") {
  return cluster.Create(kClaims, "{metadata: {name: " + name + "}, spec: {" + more +
                                     "accessModes: [ReadWriteOnce],"
                                     "resources: {requests: {storage: 1Gi}}}}");
}

TEST_CASE("a new claim is pending, protected, and of the default class unless it names one") {
  const Cluster cluster;
  CHECK(CreateClaim(cluster, "early")["spec"]["storageClassName"].is_null());
  cluster.Create(kStorageClasses, "{metadata: {name: plain}, provisioner: p}");
  cluster.Create(kStorageClasses, R"({provisioner: p, metadata: {
      name: usual, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}})");

  const Value claim = CreateClaim(cluster, "late");
  CHECK(claim["spec"]["storageClassName"] == "usual");
  CHECK(claim["status"]["phase"] == "Pending");
  CHECK(claim["metadata"]["finalizers"] == Yaml("[kubernetes.io/pvc-protection]"));
  CHECK(CreateClaim(cluster, "none", "storageClassName: '',")["spec"]["storageClassName"] == "");
}

TEST_CASE("a claim grows only when it is bound and its class allows that") {
  const Cluster cluster;
  const std::string path = std::string(kClaims) + "/c";
  const std::string grow = "spec: {resources: {requests: {storage: 2Gi}}}";
  cluster.Create(kStorageClasses, "{metadata: {name: disk}, provisioner: p}");
  CreateClaim(cluster, "c", "storageClassName: disk,");
  CheckPatches(cluster, path,
               {{grow, {"Forbidden spec"}},
                {"spec: {volumeName: first}", {}},
                {"spec: {volumeName: second}", {"Forbidden spec"}}});
  CheckPatches(cluster, path + "/status",
               {{"status: {phase: Bound, capacity: {storage: 1Gi}}", {}}});
  CHECK(cluster.MergePatch(path, grow).code == 403);

  CheckPatches(cluster, std::string(kStorageClasses) + "/disk",
               {{"allowVolumeExpansion: true", {}}, {"provisioner: q", {"Forbidden provisioner"}}});
  CheckPatches(cluster, path,
               {{grow, {}},
                {"spec: {resources: {requests: {storage: 1Gi}}}",
                 {"Forbidden spec.resources.requests.storage"}}});
}

TEST_CASE("a volume has one sound source, which it keeps") {
  const Cluster cluster;
  const std::string volumes = "/api/v1/persistentvolumes";
  const auto spec = [](const std::string& source) {
    return "spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, " + source + "}";
  };
  CheckCreates(
      cluster, volumes,
      {{spec("mountOptions: []"), {"Required spec"}},
       {spec("hostPath: {path: /a}, nfs: {}"), {"Forbidden spec.nfs"}},
       {spec("local: {path: /a/../b}"), {"Invalid spec.local.path", "Required spec.nodeAffinity"}},
       {spec("csi: {driver: d}"), {"Required spec.csi.volumeHandle"}},
       {spec("hostPath: {path: /}, persistentVolumeReclaimPolicy: Recycle"),
        {"Forbidden spec.persistentVolumeReclaimPolicy"}}});
  cluster.Create(volumes,
                 "{metadata: {name: v}, " + spec("csi: {driver: d, volumeHandle: h}") + "}");
  CHECK(cluster.TableRow(volumes)["Reclaim Policy"] == "Retain");
  CheckPatches(cluster, volumes + "/v",
               {{"spec: {csi: {volumeHandle: i}}", {"Forbidden spec.persistentvolumesource"}},
                {"spec: {csi: {controllerExpandSecretRef: {name: a, namespace: b}}}", {}}});
}

TEST_CASE("the kinds of storage.k8s.io are validated") {
  const Cluster cluster;
  const std::string group = "/apis/storage.k8s.io/v1/";
  CheckCreates(
      cluster, kStorageClasses,
      {{"reclaimPolicy: Recycle", {"NotSupported reclaimPolicy", "Required provisioner"}}});
  CheckCreates(cluster, group + "volumeattributesclasses",
               {{"driverName: d", {"Required parameters"}}});
  CheckCreates(cluster, group + "csidrivers",
               {{"spec: {}", {}},
                {"spec: {tokenRequests: [{audience: a, expirationSeconds: 599}, {audience: a}]}",
                 {"Invalid spec.tokenRequests[0].expirationSeconds",
                  "Duplicate spec.tokenRequests[1].audience"}}});
  CheckCreates(cluster, group + "csinodes",
               {{"spec: {drivers: [{name: d}]}", {"Required spec.drivers[0].nodeID"}}});
  CheckCreates(cluster, group + "namespaces/default/csistoragecapacities",
               {{"capacity: -1", {"Invalid capacity", "Invalid storageClassName"}}});
  CheckCreates(cluster, group + "volumeattachments",
               {{"spec: {attacher: d, nodeName: one}", {"Required spec.source"}}});
}

}  // namespace
}  // namespace keelson::test
