// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/sets_rig.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/controller/owner.h"

namespace keelson::test {
namespace {

using apps::v1::StatefulSet;
using core::v1::PersistentVolumeClaim;
using core::v1::Pod;

constexpr char kDataClaimTemplate[] =
    "volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce],"
    " resources: {requests: {storage: 1Gi}}}}], ";

// Its StatefulSet is called "db".
struct StatefulRig : SetsRig {
  void Begin(const std::string& spec, const std::string& pod_spec = "") const {
    AddSet<StatefulSet>("db", spec, pod_spec);
  }
  void BeginWithClaims(const std::string& spec) const { Begin(kDataClaimTemplate + spec); }
  void Edit(const std::string& spec) const { Patch<StatefulSet>("db", "{spec: {" + spec + "}}"); }
  void Roll(const std::string& image) const { SetImage<StatefulSet>("db", image); }
  apps::v1::StatefulSetStatus Status() const { return Get<StatefulSet>("db").status(); }

  // "0:v1 1:v2? 2:v1!", where "?" is not ready and "!" is terminating.
  std::string Members() const {
    std::string text;
    for (const Pod& pod : All<Pod>("app=db")) {
      text += (text.empty() ? "" : " ") + pod.metadata().name().substr(3) + ":" +
              pod.spec().containers(0).image();
      if (pod.metadata().has_deletion_timestamp()) {
        text += "!";
      } else if (!IsConditionTrue(pod.status().conditions(), "Ready")) {
        text += "?";
      }
    }
    return text;
  }

  // "0:StatefulSet 1:", with the kind of each claim's controller.
  std::string Claims() const {
    std::string text;
    for (const auto& claim : All<PersistentVolumeClaim>()) {
      const auto* owner = ControllerOf(claim.metadata());
      text += (text.empty() ? "" : " ") + claim.metadata().name().substr(8) + ":" +
              (owner != nullptr ? owner->kind() : "");
    }
    return text;
  }
};

TEST_CASE("a StatefulSet's pods have their identity and their claims") {
  const StatefulRig rig;
  rig.Begin(
      std::string(kDataClaimTemplate) + "replicas: 2, serviceName: peers, ordinals: {start: 5}",
      "hostname: h, volumes: [{name: tmp}, {name: data}]");

  CHECK(rig.Members() == "5:v1 6:v1");
  const Pod pod = rig.Get<Pod>("db-6");
  CHECK(pod.spec().hostname() == "db-6");
  CHECK(pod.spec().subdomain() == "peers");
  CHECK(pod.metadata().labels().at("apps.kubernetes.io/pod-index") == "6");
  CHECK(pod.metadata().labels().at("controller-revision-hash") == rig.Status().update_revision());
  CHECK(pod.spec().volumes(0).volume_source().persistent_volume_claim().claim_name() ==
        "data-db-6");
  CHECK(pod.spec().volumes(1).name() == "tmp");
  CHECK(rig.Get<PersistentVolumeClaim>("data-db-6").metadata().labels().at("app") == "db");
  CHECK(rig.WasTold("db", "create Claim data-db-5 Pod db-5 in StatefulSet db success"));
  CHECK(rig.WasTold("db", "create Pod db-6 in StatefulSet db successful"));

  rig.Patch<Pod>("db-6", "{metadata: {labels: {statefulset.kubernetes.io/pod-name: other}}}");
  CHECK(rig.All<Pod>("statefulset.kubernetes.io/pod-name=db-6").size() == 1);
}

TEST_CASE("in order, a pod comes once those below are available, and goes after those above") {
  const StatefulRig rig;
  rig.Script("v1", {.stop_time = absl::Seconds(5)});
  rig.Begin("replicas: 3, minReadySeconds: 10");
  rig.Run(absl::Seconds(9));
  CHECK(rig.Members() == "0:v1");
  CHECK(rig.Status().ready_replicas() == 1);
  CHECK(rig.Status().available_replicas() == 0);
  rig.Run(absl::Seconds(1));
  CHECK(rig.Members() == "0:v1 1:v1");
  rig.Run(absl::Seconds(20));
  CHECK(rig.Status().available_replicas() == 3);

  rig.Edit("replicas: 0");
  CHECK(rig.Members() == "0:v1 1:v1 2:v1!");
  rig.Run(absl::Seconds(6));
  CHECK(rig.Members() == "0:v1 1:v1!");
}

TEST_CASE("in parallel, pods come and go together, but are replaced one at a time") {
  const StatefulRig rig;
  rig.Script("v1", {.start_time = absl::Seconds(5), .stop_time = absl::Seconds(5)});
  rig.Begin("replicas: 4, podManagementPolicy: Parallel");
  CHECK(rig.Members() == "0:v1? 1:v1? 2:v1? 3:v1?");
  rig.Run(absl::Seconds(6));
  rig.Edit("replicas: 2");
  CHECK(rig.Members() == "0:v1 1:v1 2:v1! 3:v1!");
  rig.Run(absl::Seconds(6));
  rig.Roll("v2");
  CHECK(rig.Members() == "0:v1 1:v1!");
  rig.Run(absl::Seconds(6));
  CHECK(rig.Members() == "0:v1! 1:v2");
}

TEST_CASE("a partition holds pods at the current revision, even if they are deleted") {
  const StatefulRig rig;
  rig.Begin("replicas: 3, ordinals: {start: 1}, updateStrategy: {rollingUpdate: {partition: 2}}");
  rig.Roll("v2");
  rig.Remove<Pod>("db-2");
  CHECK(rig.Members() == "1:v1 2:v1 3:v2");
  CHECK(rig.Status().current_replicas() == 2);
  CHECK(rig.Status().updated_replicas() == 1);

  rig.Edit("updateStrategy: {rollingUpdate: {partition: 0}}");
  CHECK(rig.Members() == "1:v2 2:v2 3:v2");
  CHECK(rig.Status().current_revision() == rig.Status().update_revision());
  CHECK(rig.Status().current_replicas() == 3);
}

TEST_CASE("a rolling update with no partition makes each pod once") {
  const StatefulRig rig;
  rig.Begin("replicas: 3, updateStrategy: {type: RollingUpdate}",
            "terminationGracePeriodSeconds: 0");
  rig.Roll("v2");
  CHECK(rig.Members() == "0:v2 1:v2 2:v2");
  int made = 0;
  for (const auto& event : rig.All<core::v1::Event>()) {
    if (event.reason() == "SuccessfulCreate") made += event.count();
  }
  CHECK(made == 6);
}

TEST_CASE("a broken template stops a StatefulSet's update until its pod is deleted") {
  const StatefulRig rig;
  rig.Script("bad", {.pull_error = absl::NotFoundError("no such image")});
  rig.Begin("replicas: 3");
  rig.Roll("bad");
  rig.Roll("v2");
  CHECK(rig.Members() == "0:v1 1:v1 2:bad?");
  rig.Remove<Pod>("db-2");
  CHECK(rig.Members() == "0:v2 1:v2 2:v2");
}

TEST_CASE("under OnDelete only a StatefulSet's deleted pod is updated") {
  const StatefulRig rig;
  rig.Begin("replicas: 2, updateStrategy: {type: OnDelete}");
  rig.Roll("v2");
  rig.Remove<Pod>("db-0");
  CHECK(rig.Members() == "0:v2 1:v1");
}

TEST_CASE("a finished pod is replaced at once, unless they keep failing") {
  const StatefulRig rig;
  rig.Begin("replicas: 1", "schedulerName: none");
  for (int i = 0; i < 5; ++i) {
    rig.FailPod("db-0");
    REQUIRE(rig.Get<Pod>("db-0").status().phase() == "Pending");
  }
  rig.FailPod("db-0");
  CHECK(rig.Get<Pod>("db-0").status().phase() == "Failed");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Get<Pod>("db-0").status().phase() == "Pending");
}

TEST_CASE("claims stay or go as the retention policy says") {
  const std::string scaled = GENERATE("Retain", "Delete");
  const std::string deleted = GENERATE("Retain", "Delete");
  const StatefulRig rig;
  rig.BeginWithClaims("replicas: 2");
  rig.Edit("persistentVolumeClaimRetentionPolicy: {whenScaled: " + scaled +
           ", whenDeleted: " + deleted + "}");
  rig.Remove<Pod>("db-0");
  rig.Edit("replicas: 1");
  const std::string owner = deleted == "Delete" ? "StatefulSet" : "";
  const std::string claims = "0:" + owner + (scaled == "Delete" ? "" : " 1:" + owner);
  CHECK(rig.Claims() == claims);

  rig.Remove<StatefulSet>("db");
  CHECK(rig.Claims() == (deleted == "Delete" ? "" : claims));
}

TEST_CASE("a claim that has another controller is left to it") {
  const StatefulRig rig;
  const auto vault = rig.Create<core::v1::ConfigMap>("{metadata: {name: vault}}");
  rig.Add<PersistentVolumeClaim>(
      "{metadata: {name: data-db-0, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: "
      "vault,"
      " uid: $uid, controller: true}]}, spec: {accessModes: [ReadWriteOnce], resources:"
      " {requests: {storage: 1Gi}}}}",
      {{"uid", vault.metadata().uid()}});
  rig.BeginWithClaims("replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}");
  CHECK(rig.Claims() == "0:ConfigMap 1:StatefulSet");
  CHECK(rig.Reasons("db").contains("ConflictingController"));
}

TEST_CASE("a pod waits for a claim that is going, and then gets a new one") {
  const bool stale = GENERATE(true, false);
  const StatefulRig rig;
  rig.BeginWithClaims("persistentVolumeClaimRetentionPolicy: {whenScaled: " +
                      std::string(stale ? "Delete}" : "Retain}"));
  rig.Patch<PersistentVolumeClaim>("data-db-0", "{metadata: {finalizers: [example.com/hold]}}");
  const std::string old = rig.Get<PersistentVolumeClaim>("data-db-0").metadata().uid();
  rig.Edit("replicas: 0");
  if (!stale) rig.Remove<PersistentVolumeClaim>("data-db-0");
  rig.Edit("replicas: 1");
  CHECK(rig.Members().empty());
  CHECK(rig.WasTold("db", stale ? "waits for the claims" : "pvc data-db-0 is being deleted"));

  rig.Patch<PersistentVolumeClaim>("data-db-0", "{metadata: {finalizers: null}}");
  CHECK(rig.Members() == "0:v1");
  CHECK(rig.Get<PersistentVolumeClaim>("data-db-0").metadata().uid() != old);
}

TEST_CASE("a pending pod's claim is made again") {
  const StatefulRig rig;
  rig.Begin(kDataClaimTemplate, "schedulerName: none");
  const std::string old = rig.Get<PersistentVolumeClaim>("data-db-0").metadata().uid();
  rig.Remove<PersistentVolumeClaim>("data-db-0");
  CHECK(rig.Get<PersistentVolumeClaim>("data-db-0").metadata().uid() != old);
}

TEST_CASE("a StatefulSet that is made again takes back what its predecessor orphaned") {
  const StatefulRig rig;
  const std::string spec =
      "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}";
  rig.BeginWithClaims(spec);
  rig.Roll("v2");
  rig.Roll("v1");
  const std::set<std::string> before = rig.PodUids();
  rig.Remove<StatefulSet>("db", {.propagation = DeleteOptions::Propagation::kOrphan});
  CHECK(rig.Claims() == "0: 1:");

  rig.BeginWithClaims(spec);
  CHECK(rig.PodUids() == before);
  CHECK(rig.Claims() == "0:StatefulSet 1:StatefulSet");
  CHECK(rig.History() == "2:v2 3:v1");
  CHECK(rig.Status().updated_replicas() == 2);

  rig.Remove<StatefulSet>("db", {.propagation = DeleteOptions::Propagation::kForeground});
  CHECK(rig.All<StatefulSet>().empty());
  CHECK(rig.Members() + rig.Claims() + rig.History() == "");
}

TEST_CASE("another's pod of a member's name is told of, left alone and waited for") {
  const StatefulRig rig;
  rig.Add<Pod>("{metadata: {name: db-1}, spec: {containers: [{name: c, image: i}]}}");
  rig.Add<Pod>(
      "{metadata: {name: db-02, labels: {app: db}}, spec: {containers: [{name: c, image: i}]}}");
  rig.Begin("replicas: 3");
  CHECK(rig.Members() == "0:v1 02:i");
  CHECK(rig.WasTold("db", "does not belong to this StatefulSet"));
  rig.Remove<Pod>("db-1");
  CHECK(rig.Members() == "0:v1 02:i 1:v1 2:v1");
}

TEST_CASE("a StatefulSet of any size that is refused its pods says so, and has a status") {
  const StatefulRig rig;
  rig.Apply(
      "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: default},"
      " spec: {hard: {pods: 2}}}");
  rig.Rest();
  rig.Begin("replicas: 2147483647, ordinals: {start: 2147483647}, podManagementPolicy: Parallel");
  CHECK(rig.Members() == "2147483647:v1 2147483648:v1");
  CHECK(rig.WasTold("db", "failed error: pods \"db-2147483649\" is forbidden: exceeded quota"));
  CHECK(rig.Status().ready_replicas() == 2);
}

}  // namespace
}  // namespace keelson::test
