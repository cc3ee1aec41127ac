// SPDX-License-Identifier: Apache-2.0
#include <mutex>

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

TEST_CASE("the server logs a user's refused request, and none of its own controllers'") {
  std::mutex mutex;
  int requests = 0;
  const auto note = [&](const LogRecord& record) {
    const std::lock_guard lock(mutex);
    requests += record.message == "request" && record.level != LogLevel::kDebug ? 1 : 0;
  };
  const Rig rig({.nodes = 3, .manual_clock = true, .logger = Logger(note)});
  rig.Add<apps::v1::StatefulSet>(kDatabaseChart);
  CHECK(IsNotFound(rig.ApiOf<core::v1::Pod>().Get(rig.context(), "db-3").status()));
  const std::lock_guard lock(mutex);
  CHECK(requests == 1);
}

TEST_CASE("a dependent is collected if it comes just after its owner has gone, or misnames it") {
  const Rig rig;
  const std::string uid = rig.Create<core::v1::ConfigMap>("metadata: {name: a}").metadata().uid();
  const auto add = [&](const char* name, const char* owner) {
    rig.Add<core::v1::Secret>(
        "metadata: {name: $name, ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: $owner,"
        " uid: $uid}]}",
        {{"name", name}, {"owner", owner}, {"uid", uid}});
  };
  add("right", "a");
  add("misnamed", "b");
  CHECK(rig.All<core::v1::Secret>().size() == 1);
  rig.Remove<core::v1::ConfigMap>("a");
  add("late", "a");
  CHECK(rig.All<core::v1::Secret>().empty());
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
