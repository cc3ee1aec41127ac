// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <set>

#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "keelson/api/core/v1/endpoints.pb.h"
#include "keelson/api/core/v1/persistent_volume.pb.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/discovery/v1/types.pb.h"
#include "keelson/api/policy/v1/types.pb.h"
#include "keelson/controller/conditions.h"
#include "simulation/builtin/cluster.h"

namespace keelson::test {
namespace {

using apps::v1::ControllerRevision, apps::v1::DaemonSet, apps::v1::Deployment, apps::v1::ReplicaSet,
    apps::v1::StatefulSet;
using batch::v1::CronJob, batch::v1::Job;
using core::v1::Node, core::v1::PersistentVolume, core::v1::PersistentVolumeClaim,
    core::v1::ReplicationController;

constexpr char kNewImage[] = "spec: {template: {spec: {containers: [{name: c, image: new}]}}}";

// Those that are neither finished nor on their way out.
std::ptrdiff_t ActivePods(const Cluster& cluster, const std::string& image = {}) {
  return std::ranges::count_if(cluster.All<Pod>(), [&](const Pod& pod) {
    return !pod.metadata().has_deletion_timestamp() && pod.status().phase() != "Succeeded" &&
           (image.empty() || pod.spec().containers(0).image() == image);
  });
}

absl::Status RollOut(const Cluster& cluster) {
  cluster.Start(
      {"deployment", "replicaset", "scheduler", "endpoints", "disruption", "garbage-collector"},
      {KindOf<Deployment>(), KindOf<ReplicaSet>(), KindOf<Pod>(), KindOf<Node>(),
       KindOf<core::v1::Service>(), KindOf<policy::v1::PodDisruptionBudget>()});
  // As in Kubernetes, it bounds what the ReplicaSets ask for. One may be slow to delete its pods.
  cluster.sim().Always("the surge", [&] {
    int asked = 0;
    for (const ReplicaSet& set : cluster.All<ReplicaSet>()) asked += set.spec().replicas();
    return !cluster.strict() || asked <= 3;
  });
  cluster.sim().env().Create<core::v1::Service>(
      "{metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}");
  cluster.sim().env().Create<policy::v1::PodDisruptionBudget>(
      "{metadata: {name: web}, spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}}");
  cluster.sim().env().Create<Deployment>(R"(
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: old}]}})");
  KEELSON_RETURN_IF_ERROR(cluster.MaybeSettle());
  KEELSON_RETURN_IF_ERROR(cluster.Patch<Deployment>("web", kNewImage));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());

  const auto status = cluster.Get<Deployment>("web").status();
  SIM_EXPECT(status.replicas() == 2 && status.updated_replicas() == 2);
  SIM_EXPECT(status.available_replicas() == 2 && status.observed_generation() == 2);
  SIM_EXPECT(cluster.All<Pod>().size() == 2 && ActivePods(cluster, "new") == 2);
  SIM_EXPECT(cluster.All<ReplicaSet>().size() <= 2);
  SIM_EXPECT(cluster.Get<core::v1::Endpoints>("web").subsets().at(0).addresses_size() == 2);
  int sliced = 0;
  for (const auto& slice :
       cluster.All<discovery::v1::EndpointSlice>("kubernetes.io/service-name=web")) {
    sliced += slice.endpoints_size();
  }
  SIM_EXPECT(sliced == 2);
  SIM_EXPECT(cluster.Get<policy::v1::PodDisruptionBudget>("web").status().disruptions_allowed() ==
             1);

  KEELSON_RETURN_IF_ERROR(cluster.Delete<Deployment>("web"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(cluster.All<Pod>().empty() && cluster.All<ReplicaSet>().empty());
  SIM_EXPECT(cluster.Get<core::v1::Endpoints>("web").subsets().empty());
  return absl::OkStatus();
}

TEST_CASE("a Deployment rolls out behind its Service and its budget", "[deployment]") {
  CheckUnderFaults(1, RollOut);
}

absl::Status KeepVolumes(const Cluster& cluster) {
  cluster.Start({"statefulset", "scheduler", "persistentvolume-binder", "provisioner",
                 "ephemeral-volume", "pvc-protection", "pv-protection", "garbage-collector"},
                {KindOf<StatefulSet>(), KindOf<ControllerRevision>(), KindOf<Pod>(), KindOf<Node>(),
                 KindOf<PersistentVolumeClaim>(), KindOf<PersistentVolume>()});
  const auto kept = std::make_shared<bool>(true);
  cluster.sim().Always("no data is lost", [&, kept, seen = std::set<std::string>()]() mutable {
    if (!*kept) return true;
    std::set<std::string> bound;
    for (const auto& volume : cluster.All<PersistentVolume>()) {
      const bool is_data = volume.spec().claim_ref().name().starts_with("data-");
      if (is_data && !volume.metadata().has_deletion_timestamp())
        bound.insert(volume.metadata().uid());
    }
    return std::ranges::includes(bound, std::exchange(seen, bound)) && bound.size() <= 2;
  });
  cluster.sim().env().Create<StatefulSet>(R"(
metadata: {name: db}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: old}]}}
  volumeClaimTemplates:
  - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})");
  KEELSON_RETURN_IF_ERROR(cluster.MaybeSettle());
  KEELSON_RETURN_IF_ERROR(cluster.Patch<StatefulSet>("db", kNewImage));
  KEELSON_RETURN_IF_ERROR(cluster.Patch<StatefulSet>("db", "spec: {replicas: 2}"));
  cluster.sim().env().Create<Pod>(R"(
metadata: {name: scratch}
spec:
  containers: [{name: c, image: tool}]
  volumes:
  - name: tmp
    ephemeral:
      volumeClaimTemplate:
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}})");
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());

  const auto status = cluster.Get<StatefulSet>("db").status();
  SIM_EXPECT(status.ready_replicas() == 2 && status.updated_replicas() == 2);
  SIM_EXPECT(status.current_revision() == status.update_revision());
  SIM_EXPECT(ActivePods(cluster, "new") == 2);
  SIM_EXPECT(cluster.Get<Pod>("scratch").status().phase() == "Running");
  SIM_EXPECT(cluster.All<PersistentVolume>().size() == 3);

  KEELSON_RETURN_IF_ERROR(cluster.Delete<Pod>("scratch"));
  KEELSON_RETURN_IF_ERROR(cluster.Delete<StatefulSet>("db"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(cluster.All<Pod>().empty() && cluster.All<PersistentVolume>().size() == 2);
  *kept = false;
  KEELSON_RETURN_IF_ERROR(cluster.Delete<PersistentVolumeClaim>("data-db-1"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(cluster.All<PersistentVolume>().size() == cluster.All<PersistentVolumeClaim>().size());
  return absl::OkStatus();
}

TEST_CASE("a StatefulSet keeps its volumes, and a pod's own goes with it", "[volumes]") {
  CheckUnderFaults(1, KeepVolumes);
}

absl::Status LoseANode(const Cluster& cluster) {
  cluster.Start(
      {"daemonset", "replicationcontroller", "scheduler", "node-lifecycle",
       "pod-garbage-collector"},
      {KindOf<DaemonSet>(), KindOf<ReplicationController>(), KindOf<Pod>(), KindOf<Node>()});
  cluster.sim().env().Create<Node>("metadata: {name: silent}");
  cluster.sim().env().Create<Pod>(R"(
metadata: {name: stranded}
spec:
  nodeName: silent
  containers: [{name: c, image: tool}]
  tolerations: [{key: node.kubernetes.io/unreachable, effect: NoExecute, tolerationSeconds: 5}])");
  cluster.sim().env().Create<DaemonSet>(R"(
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: c, image: old}]}})");
  cluster.sim().env().Create<ReplicationController>(R"(
metadata: {name: web}
spec: {replicas: 2, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: web}]}}})");
  KEELSON_RETURN_IF_ERROR(cluster.Patch<ReplicationController>("web", "spec: {replicas: 1}"));
  KEELSON_RETURN_IF_ERROR(
      cluster.sim()
          .env()
          .Await<Pod>({"default", "stranded"},
                      [](auto& pod) { return pod.metadata().has_deletion_timestamp(); })
          .status());
  KEELSON_RETURN_IF_ERROR(cluster.In<Node>().Delete(cluster.sim().env().context(), "silent"));
  KEELSON_RETURN_IF_ERROR(cluster.Patch<DaemonSet>("agent", kNewImage));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());

  const auto status = cluster.Get<DaemonSet>("agent").status();
  SIM_EXPECT(status.desired_number_scheduled() == 1 && status.updated_number_scheduled() == 1);
  SIM_EXPECT(status.number_available() == 1 && ActivePods(cluster, "new") == 1);
  SIM_EXPECT(cluster.Get<ReplicationController>("web").status().ready_replicas() == 1);
  SIM_EXPECT(cluster.All<Pod>().size() == 2);
  SIM_EXPECT(cluster.Get<Node>("node-0").spec().taints().empty());
  return absl::OkStatus();
}

TEST_CASE("daemons and replicas outlast a node that falls silent and goes", "[nodes]") {
  CheckUnderFaults(1, LoseANode);
}

absl::Status RunJobs(const Cluster& cluster) {
  cluster.Start({"job", "cronjob", "ttl-after-finished", "scheduler", "garbage-collector"},
                {KindOf<Job>(), KindOf<CronJob>(), KindOf<Pod>(), KindOf<Node>()});
  cluster.sim().env().simulated().Script("work", {.run_time = absl::Seconds(1)});
  cluster.sim().env().Create<Job>(R"(
metadata: {name: batch}
spec:
  completions: 2
  parallelism: 2
  template: {spec: {restartPolicy: Never, containers: [{name: c, image: work}]}})");
  cluster.sim().env().Create<CronJob>(R"(
metadata: {name: report}
spec:
  schedule: 14 22 * * *
  timeZone: UTC
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: work}]}}}})");
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());

  SIM_EXPECT(cluster.All<Job>().size() == 2);
  for (const Job& job : cluster.All<Job>()) {
    const int wanted = job.metadata().name() == "batch" ? 2 : 1;
    SIM_EXPECT(IsConditionTrue(job.status().conditions(), "Complete") &&
               job.status().active() == 0);
    SIM_EXPECT(job.status().succeeded() >= wanted);
    SIM_EXPECT(!cluster.strict() ||
               (job.status().succeeded() == wanted && job.status().failed() == 0));
  }
  for (const Pod& pod : cluster.All<Pod>()) SIM_EXPECT(pod.metadata().finalizers().empty());
  SIM_EXPECT(!cluster.strict() || cluster.All<Pod>().size() == 3);
  const auto status = cluster.Get<CronJob>("report").status();
  SIM_EXPECT(status.active().empty() && status.has_last_successful_time());

  KEELSON_RETURN_IF_ERROR(cluster.Patch<Job>("batch", "spec: {ttlSecondsAfterFinished: 5}"));
  KEELSON_RETURN_IF_ERROR(cluster.Delete<CronJob>("report"));
  KEELSON_RETURN_IF_ERROR(cluster.sim().Settle());
  SIM_EXPECT(cluster.All<Job>().empty() && cluster.All<Pod>().empty());
  return absl::OkStatus();
}

TEST_CASE("Jobs complete, on a schedule too, and are cleared away", "[jobs]") {
  CheckUnderFaults(1, RunJobs);
}

}  // namespace
}  // namespace keelson::test
