// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/rig.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/remote_pod.h"
#include "keelson/controllers/scheduler.h"

namespace keelson::test {
namespace {

constexpr char kDatabaseChart[] = R"(
metadata: {name: db}
spec:
  replicas: 3
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {labelSelector: {matchLabels: {app: db}}, topologyKey: kubernetes.io/hostname}
      initContainers:
      - {name: prepare, image: "postgres:17"}
      - {name: exporter, image: exporter, restartPolicy: Always}
      containers:
      - name: postgres
        image: postgres:17
        readinessProbe: {exec: {command: [pg_isready]}, initialDelaySeconds: 30}
        volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
)";

TEST_CASE("a database's chart comes up with no set-up, and answers as it is scripted") {
  using apps::v1::StatefulSet;
  const testing::Env env({.nodes = 3, .manual_clock = true});
  env.simulated().Script("postgres:17", {.log = {"ready"}, .exec = node::Prints("primary")});
  env.Create<StatefulSet>(kDatabaseChart);
  REQUIRE_OK(env.Await<StatefulSet>({"default", "db"},
                                    [](auto& db) { return db.status().ready_replicas() == 3; }));

  const RemotePod first(env.client(), {"default", "db-0"});
  CHECK(Ok(first.Exec(env.context(), {"role"}, {.container = "postgres"})).out == "primary");
  CHECK(Ok(first.Logs(env.context(), {.container = "postgres"})) == "ready\n");
}

TEST_CASE("a controlled pod's init container takes the run time that it is given") {
  const Rig rig;
  rig.simulated().ScriptPod({"default", "db-0"}, {.run_time = absl::Minutes(1)}, "prepare");
  rig.Add<apps::v1::StatefulSet>(kDatabaseChart);
  rig.Run(absl::Seconds(59));
  CHECK(rig.Get<core::v1::Pod>("db-0").status().phase() == "Pending");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Get<apps::v1::StatefulSet>("db").status().ready_replicas() == 3);
}

TEST_CASE("an Env settles beside an object whose owner is of no known kind") {
  const Rig rig;
  rig.Add<core::v1::Secret>(
      "metadata: {name: a, ownerReferences: [{apiVersion: a.b/v1, kind: C, name: d, uid: e}]}");
  CHECK(rig.All<core::v1::Secret>().size() == 1);
}

TEST_CASE("a scheduler gets its later caches from a Manager that has been moved") {
  const Rig rig({.nodes = 1, .manual_clock = true, .disabled_controllers = {"scheduler"}});
  auto first = std::make_unique<Manager>(rig.client());
  REQUIRE_OK(AddScheduler(*first));
  Manager moved = std::move(*first);
  first.reset();
  moved.Start();
  rig.Add<apps::v1::StatefulSet>(kDatabaseChart);
  CHECK(rig.Get<apps::v1::StatefulSet>("db").status().ready_replicas() == 1);
}

}  // namespace
}  // namespace keelson::test
