// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/volumes.h"

#include "controllers/workloads/placing_rig.h"
#include "keelson/api/core/claim.h"
#include "keelson/controller/owner.h"

namespace keelson::test {
namespace {

using core::v1::PersistentVolume;
using core::v1::PersistentVolumeClaim;
using core::v1::Pod;
using storage::v1::StorageClass;

constexpr char kOfNoClass[] = "storageClassName: ''";

// With a binder of the test's own, whose requests are recorded and can be made to fail.
struct OwnBinderRig : PlacingRig {
  OwnBinderRig() : PlacingRig({.manual_clock = true, .enabled_controllers = {"provisioner"}}) {
    AddVolumeBinder(manager());
  }
};

TEST_CASE("a claim gets the smallest of the plainest volumes that have all that it asks for") {
  const PlacingRig rig;
  rig.AddVolume("tiny", "", "1Gi");
  rig.AddVolume("classy", "storageClassName: gold", "2Gi");
  rig.AddVolume("block", "volumeMode: Block", "2Gi");
  rig.Add<PersistentVolume>(
      "{metadata: {name: tuned}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 2Gi},"
      " csi: {driver: disk.example.com, volumeHandle: h}, volumeAttributesClassName: fast}}");
  rig.AddVolume("reader", "", "2Gi", "ReadOnlyMany");
  rig.AddVolume("promised", "claimRef: {namespace: default, name: other}", "2Gi");
  rig.AddVolume("versatile", "", "2Gi", "ReadWriteOnce, ReadWriteMany");
  rig.AddVolume("large", "", "10Gi");
  rig.AddVolume("middle", "", "3000Mi");
  rig.AddVolume("picked", "", "20Gi");

  rig.AddClaim("picky", "selector: {matchLabels: {name: picked}}", "2Gi");
  CHECK(rig.ClaimState("picky") == "Bound picked");
  for (const std::string& volume : std::vector<std::string>{"middle", "large", "versatile"}) {
    rig.AddClaim("for-" + volume, kOfNoClass, "2Gi");
    CHECK(rig.ClaimState("for-" + volume) == "Bound " + volume);
  }
  rig.AddClaim("left", kOfNoClass, "2Gi");
  CHECK(rig.ClaimState("left") == "Pending");
  CHECK(rig.Reasons("left") == std::set<std::string>{"FailedBinding"});
  CHECK(rig.VolumePhase("promised") == "Available");
  CHECK(rig.All<StorageClass>().empty());

  const auto claim = rig.Get<PersistentVolumeClaim>("for-middle");
  CHECK(api::StorageIn(claim.status().capacity()).ToString() == "3000Mi");
  CHECK(claim.metadata().annotations().at("pv.kubernetes.io/bind-completed") == "yes");
  CHECK(rig.VolumeOf("for-middle").spec().claim_ref().uid() == claim.metadata().uid());
  CHECK(rig.VolumePhase("middle") == "Bound");
}

TEST_CASE("a volume or a claim can name the other beforehand") {
  const PlacingRig rig;
  rig.AddVolume("free");
  rig.AddVolume("promised", "storageClassName: gold, claimRef: {namespace: default, name: a}",
                "9Gi");
  rig.AddClaim("a", kOfNoClass);
  CHECK(rig.ClaimState("a") == "Bound promised");
  CHECK(rig.VolumeOf("a").metadata().annotations().empty());

  rig.AddClaim("b", "volumeName: later");
  CHECK(rig.ClaimState("b") == "Pending later");
  rig.AddVolume("later");
  CHECK(rig.ClaimState("b") == "Bound later");

  rig.AddClaim("rival", "volumeName: later");
  rig.AddClaim("greedy", "volumeName: free", "2Gi");
  CHECK(rig.ClaimState("rival") == "Pending later");
  CHECK(rig.Reasons("rival").contains("FailedBinding"));
  CHECK(rig.Reasons("greedy").contains("VolumeMismatch"));
}

TEST_CASE("a volume that was reserved for a claim that took another is free again") {
  const PlacingRig rig;
  rig.AddVolume("first");
  rig.AddClaim("data", kOfNoClass);
  rig.AddVolume("second");
  rig.Patch<PersistentVolume>(
      "second",
      "{metadata: {annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}}, spec: {claimRef: "
      "{namespace: default, name: data, uid: '" +
          rig.Get<PersistentVolumeClaim>("data").metadata().uid() + "'}}}");
  CHECK_FALSE(rig.Get<PersistentVolume>("second").spec().has_claim_ref());
}

TEST_CASE("a released volume follows its reclaim policy") {
  const auto [policy, phase, successor] = GENERATE(
      table<std::string, std::string, std::string>({{"Retain", "Released", "Pending"},
                                                    {"Delete", "Failed", "Pending"},
                                                    {"Recycle", "Available", "Bound disk"}}));
  const PlacingRig rig;
  rig.AddVolume("disk", "persistentVolumeReclaimPolicy: " + policy);
  rig.AddClaim("data", kOfNoClass);
  rig.Remove<PersistentVolumeClaim>("data");
  CHECK(rig.VolumePhase("disk") == phase);
  CHECK(rig.Reasons("disk").contains("VolumeFailedDelete") == (phase == "Failed"));
  rig.AddClaim("data", kOfNoClass);
  CHECK(rig.ClaimState("data") == successor);

  rig.Patch<PersistentVolume>("disk", "{spec: {claimRef: null}}");
  CHECK(rig.ClaimState("data") == "Bound disk");
}

TEST_CASE("a claim whose volume is forced away is lost, until that is back") {
  const PlacingRig rig;
  rig.AddVolume("disk");
  rig.AddClaim("data", kOfNoClass);
  rig.Remove<PersistentVolume>("disk");
  CHECK(rig.ClaimState("data") == "Bound disk");
  rig.Patch<PersistentVolume>("disk", "{metadata: {finalizers: null}}");
  CHECK(rig.ClaimState("data") == "Lost disk");
  CHECK(rig.Reasons("data").contains("ClaimLost"));
  rig.AddUser("db", "data");
  CHECK_THAT(rig.Place("db"), Contains("bound to non-existent persistentvolume \"disk\""));

  rig.AddVolume("disk");
  CHECK(rig.Place("db") == "node-0");
}

TEST_CASE("a binding that is cut short at any write is finished with the same volume") {
  const std::string resource = GENERATE("persistentvolumes/status", "persistentvolumeclaims",
                                        "persistentvolumeclaims/status");
  PlacingRig rig({.manual_clock = true});
  const auto bind = [](Manager& manager) { AddVolumeBinder(manager); };
  testing::Program& binder = rig.Start(bind);
  rig.AddVolume("large", "", "5Gi");
  rig.traffic().Fail({"update", resource}, absl::InternalError("cut"), {.times = 1000});
  rig.AddClaim("data", kOfNoClass);
  CHECK(rig.ClaimState("data").starts_with("Pending"));
  binder.Kill();

  rig.traffic().ClearFaults();
  rig.AddVolume("small");
  binder.Restart();
  CHECK(rig.ClaimState("data") == "Bound large");
  CHECK(rig.VolumePhase("large") == "Bound");
  CHECK(rig.VolumePhase("small") == "Available");
}

TEST_CASE(
    "a binder whose cache of volumes lags has none made in vain, and at rest writes nothing") {
  const OwnBinderRig rig;
  rig.AddClass("fast");
  rig.traffic().PauseWatches({.resource = "persistentvolumes"});
  rig.AddVolume("disk", "storageClassName: fast");
  rig.AddClaim("data", "storageClassName: fast");
  CHECK(rig.All<PersistentVolume>().size() == 1);
  rig.traffic().ResumeWatches();
  CHECK(rig.ClaimState("data") == "Bound disk");

  rig.traffic().ClearRequests();
  rig.Run(absl::Hours(1));
  CHECK(rig.traffic().Requests({.verb = "update"}).empty());
}

TEST_CASE("a volume is provisioned as its class says, and goes or stays with its claim") {
  const std::string policy = GENERATE("Delete", "Retain");
  const PlacingRig rig;
  rig.AddClaim("data", "storageClassName: fast, volumeMode: Block", "3Gi", "ReadWriteMany");
  CHECK(rig.Reasons("data") == std::set<std::string>{"ProvisioningFailed"});
  rig.AddClass("fast", "mountOptions: [noatime], reclaimPolicy: " + policy);

  const auto claim = rig.Get<PersistentVolumeClaim>("data");
  CHECK(rig.ClaimState("data") == "Bound pvc-" + claim.metadata().uid());
  CHECK(claim.metadata().annotations().at("volume.kubernetes.io/storage-provisioner") ==
        "disk.example.com");
  CHECK(rig.Reasons("data").contains("ProvisioningSucceeded"));
  const PersistentVolume volume = rig.VolumeOf("data");
  CHECK(volume.metadata().annotations().at("pv.kubernetes.io/provisioned-by") ==
        "disk.example.com");
  CHECK(volume.spec().mount_options(0) == "noatime");
  CHECK(api::StorageIn(volume.spec().capacity()).ToString() == "3Gi");

  rig.Remove<PersistentVolumeClaim>("data");
  CHECK(rig.All<PersistentVolume>().size() == (policy == "Retain" ? 1 : 0));
}

TEST_CASE("nothing is provisioned without a provisioner, or for a selector") {
  const PlacingRig rig;
  rig.AddClass("local", "", "kubernetes.io/no-provisioner");
  rig.AddClass("fast");
  rig.AddClaim("local", "storageClassName: local");
  rig.AddClaim("picky", "storageClassName: fast, selector: {matchLabels: {a: b}}");
  CHECK(rig.All<PersistentVolume>().empty());
  for (const char* name : {"local", "picky"})
    CHECK(rig.Reasons(name).contains("ProvisioningFailed"));
}

TEST_CASE("a claim gets no volume while its data source is missing") {
  const PlacingRig rig;
  rig.AddClass("fast");
  rig.AddClaim("clone",
               "storageClassName: fast, dataSource: {kind: PersistentVolumeClaim, name: data}");
  rig.AddClaim("restored",
               "storageClassName: fast, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: "
               "VolumeSnapshot, name: old}");
  CHECK(rig.All<PersistentVolume>().empty());
  CHECK(rig.Reasons("clone").contains("ProvisioningFailed"));

  rig.AddClaim("data", "storageClassName: fast");
  rig.Run(absl::Seconds(10));
  CHECK(rig.ClaimState("clone").starts_with("Bound"));
  CHECK(rig.ClaimState("restored") == "Pending");
  CHECK(rig.Reasons("restored").contains("ProvisioningFailed"));
}

TEST_CASE("another provisioner's released volume is left to it") {
  const PlacingRig rig;
  rig.Add<PersistentVolume>(
      "{metadata: {name: theirs}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi},"
      " csi: {driver: disk.example.com, volumeHandle: h}, persistentVolumeReclaimPolicy: Delete,"
      " claimRef: {namespace: default, name: gone, uid: u}}}");
  CHECK(rig.VolumePhase("theirs") == "Released");
}

TEST_CASE("a claim that names no class has a default one made, and can then grow") {
  const PlacingRig rig;
  rig.AddVolume("disk");
  rig.AddClaim("first", "");
  CHECK(rig.ClaimState("first") == "Bound disk");
  CHECK(rig.All<StorageClass>().empty());

  rig.AddClaim("second", "");
  CHECK(rig.VolumeOf("second").spec().storage_class_name() == "standard");
  rig.Patch<PersistentVolumeClaim>("second", "{spec: {resources: {requests: {storage: 4Gi}}}}");
  CHECK(api::StorageIn(rig.VolumeOf("second").spec().capacity()).ToString() == "4Gi");
  CHECK(api::StorageIn(rig.Get<PersistentVolumeClaim>("second").status().capacity()).ToString() ==
        "4Gi");
}

TEST_CASE("a class `standard` that is not the default is left so, and a claim gets a later one") {
  const PlacingRig rig;
  rig.AddClass("standard");
  rig.AddClaim("data", "");
  CHECK(rig.ClaimState("data") == "Pending");
  CHECK(rig.Reasons("data").contains("ProvisioningFailed"));

  rig.AddClass("fast");
  rig.Patch<StorageClass>(
      "fast", "{metadata: {annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}");
  CHECK(rig.VolumeOf("data").spec().storage_class_name() == "fast");
}

TEST_CASE("a claim outlasts the pods that use it on a node, and a volume its claim") {
  const PlacingRig rig;
  rig.AddVolume("disk");
  rig.AddClaim("data", kOfNoClass);
  rig.AddUser("db", "data");
  rig.AddUser("nowhere", "data", "nodeSelector: {a: b}");
  rig.Remove<PersistentVolume>("disk");
  rig.Remove<PersistentVolumeClaim>("data");
  CHECK(rig.ClaimState("data") == "Bound disk");
  CHECK(rig.VolumePhase("disk") == "Bound");

  rig.Kill("db");
  CHECK(rig.All<PersistentVolumeClaim>().empty());
  CHECK(rig.All<PersistentVolume>().empty());
}

TEST_CASE("a claim is kept for a pod that the cache is yet to show") {
  PlacingRig rig({.manual_clock = true});
  AddClaimProtectionController(rig.manager());
  rig.AddClaim("data", kOfNoClass);
  rig.traffic().PauseWatches({.resource = "pods"});
  rig.AddUser("db", "data", "nodeName: far");
  rig.Remove<PersistentVolumeClaim>("data");
  CHECK(rig.All<PersistentVolumeClaim>().size() == 1);
  rig.Kill("db");
  rig.traffic().ResumeWatches();
  CHECK(rig.All<PersistentVolumeClaim>().empty());
}

TEST_CASE("an ephemeral volume gets a claim of its own, which goes with its pod") {
  const PlacingRig rig;
  rig.AddClaim("db-tmp", kOfNoClass);
  rig.AddPod("db", "",
             "volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}},"
             " spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]");
  CHECK_THAT(rig.Place("db"), Contains("was not created for pod default/db"));
  CHECK(rig.Reasons("db").contains("FailedBinding"));

  rig.Remove<PersistentVolumeClaim>("db-tmp");
  CHECK(rig.Place("db") == "node-0");
  const auto claim = rig.Get<PersistentVolumeClaim>("db-tmp");
  CHECK(claim.metadata().labels().at("a") == "b");
  CHECK(IsOwnedBy(claim.metadata(), rig.Get<Pod>("db").metadata()));

  rig.Remove<Pod>("db", {.propagation = GENERATE(DeleteOptions::Propagation::kBackground,
                                                 DeleteOptions::Propagation::kForeground)});
  rig.Run(absl::Minutes(1));
  CHECK(rig.All<Pod>().empty());
  CHECK(rig.All<PersistentVolumeClaim>().empty());
  CHECK(rig.All<PersistentVolume>().empty());
}

}  // namespace
}  // namespace keelson::test
