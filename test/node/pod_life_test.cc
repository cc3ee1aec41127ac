// SPDX-License-Identifier: Apache-2.0
#include <set>

#include "node/rig.h"

namespace keelson::node::rig {
namespace {

bool Holds(const Pod& pod, std::string_view condition) {
  return IsConditionTrue(pod.status().conditions(), condition);
}

TEST_CASE("pods run on simulated nodes, each with an address of its own") {
  const testing::Env env({.nodes = 2});
  std::set<std::string> addresses;
  for (const std::string name : {"0a", "0b", "1a"}) {
    env.Create<Pod>("{metadata: {name: " + name + "}, spec: {nodeName: node-" + name[0] +
                    ", containers: [{name: c, image: app, readinessProbe: {grpc: {port: 1}}}]}}");
    const Pod pod = Ok(env.Await<Pod>(
        {"default", name}, [](const Pod& seen) { return seen.status().phase() == "Running"; }));
    for (const char* condition :
         {"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"}) {
      CHECK(Holds(pod, condition));
    }
    CHECK(First(pod).ready());
    CHECK(pod.status().qos_class() == "BestEffort");
    addresses.insert(pod.status().pod_ip());
    addresses.insert(pod.status().host_ip());
  }
  CHECK(addresses == std::set<std::string>{"10.128.0.2", "10.128.0.3", "10.128.4.2", "172.16.0.1",
                                           "172.16.0.2"});
  CHECK_THROWS_WITH(env.runtime("node-2"), test::Contains("no simulated node"));
}

TEST_CASE("a container that keeps failing is restarted at once, then with backoff") {
  const Rig rig;
  SimulatedRuntime& runtime = rig.runtime("node-0");
  rig.AddPod("p");
  rig.AwaitRun("p");
  REQUIRE_OK(runtime.Exit({"default", "p"}, "c", 3));
  CHECK(First(rig.AwaitRun("p", 1)).last_state().terminated().exit_code() == 3);

  int restarts = 1;
  for (const int seconds : {10, 20, 40}) {
    REQUIRE_OK(runtime.Exit({"default", "p"}, "c", seconds));
    const Pod waiting = rig.AwaitWaiting("p", "CrashLoopBackOff", std::to_string(seconds) + "s");
    CHECK(waiting.status().phase() == "Running");
    CHECK_FALSE(Holds(waiting, "Ready"));
    rig.Advance(absl::Seconds(seconds));
    CHECK(First(rig.AwaitRun("p", ++restarts)).last_state().terminated().exit_code() == seconds);
  }
  CHECK(rig.AwaitEvent("p", "BackOff").type() == "Warning");
  rig.Eventually([&] { return Ok(runtime.ListPods(rig.context()))[0].containers.size() == 2; });
}

TEST_CASE("a pod finishes as its restart policy says, and gives up its sandbox") {
  const Rig rig;
  SimulatedRuntime& runtime = rig.runtime("node-0");
  rig.AddPod("never", "restartPolicy: Never, containers: [{name: c, image: a}]");
  rig.AddPod("retry", "restartPolicy: OnFailure, containers: [{name: c, image: a}]");
  for (const char* name : {"never", "retry"}) {
    rig.AwaitRun(name);
    REQUIRE_OK(runtime.Exit({"default", name}, "c", 1));
  }
  CHECK(First(rig.AwaitPhase("never", "Failed")).state().terminated().reason() == "Error");
  rig.AwaitRun("retry", 1);
  REQUIRE_OK(runtime.Exit({"default", "retry"}, "c", 0));
  const Pod done = rig.AwaitPhase("retry", "Succeeded");
  CHECK(First(done).state().terminated().reason() == "Completed");
  CHECK_FALSE(Holds(done, "PodReadyToStartContainers"));
  CHECK_FALSE(done.status().pod_ip().empty());
}

TEST_CASE("init containers run first and in turn, and sidecars last as long as the work") {
  const Rig rig;
  SimulatedRuntime& runtime = rig.runtime("node-0");
  const ObjectKey key{"default", "p"};
  const auto await_init = [&](int index, int restarts) {
    return rig.AwaitPod("p", [&](const Pod& pod) {
      const auto& all = pod.status().init_container_statuses();
      return !all.empty() && all[index].state().has_running() &&
             all[index].restart_count() == restarts;
    });
  };
  rig.AddPod("p", R"(restartPolicy: OnFailure, containers: [{name: c, image: a}], initContainers: [
      {name: one, image: a}, {name: side, image: a, restartPolicy: Always}, {name: two, image: a}])");
  await_init(0, 0);
  REQUIRE_OK(runtime.Exit(key, "one", 1));
  await_init(0, 1);
  CHECK(absl::IsNotFound(runtime.ConfigOf(key, "side").status()));
  REQUIRE_OK(runtime.Exit(key, "one", 0));
  const Pod initializing = await_init(2, 0);
  CHECK(initializing.status().phase() == "Pending");
  CHECK(First(initializing).state().waiting().reason() == "PodInitializing");
  CHECK_FALSE(Holds(initializing, "Initialized"));

  REQUIRE_OK(runtime.Exit(key, "two", 0));
  CHECK(Holds(rig.AwaitRun("p"), "Ready"));
  REQUIRE_OK(runtime.Exit(key, "side", 0));
  await_init(1, 1);
  REQUIRE_OK(runtime.Exit(key, "c", 0));
  const Pod done = rig.AwaitPhase("p", "Succeeded");
  CHECK(done.status().init_container_statuses(1).state().has_terminated());
  CHECK(done.status().init_container_statuses(2).restart_count() == 0);
}

TEST_CASE("an init container that fails under Never fails the pod") {
  const Rig rig;
  rig.runtime("node-0").Script("bad", {.run_time = absl::ZeroDuration(), .exit_code = 2});
  rig.AddPod("p", R"(restartPolicy: Never, initContainers: [{name: i, image: bad}],
                     containers: [{name: c, image: a}])");
  CHECK(First(rig.AwaitPhase("p", "Failed")).state().has_waiting());
}

TEST_CASE("a pod whose sandbox dies gets a new one, and is initialized again") {
  const Rig rig;
  rig.runtime("node-0").Script("quick", {.run_time = absl::ZeroDuration()});
  rig.AddPod("p", "initContainers: [{name: i, image: quick}], containers: [{name: c, image: a}]");
  const Pod before = rig.AwaitRun("p");
  REQUIRE_OK(rig.runtime("node-0").KillSandbox({"default", "p"}));
  const Pod after = rig.AwaitRun("p", 1);
  CHECK(after.status().pod_ip() != before.status().pod_ip());
  CHECK(after.status().init_container_statuses(0).restart_count() == 1);
  rig.Eventually(
      [&] { return Ok(rig.runtime("node-0").ListPods(rig.context()))[0].sandboxes.size() == 1; });
}

TEST_CASE("a change of image restarts the container, whatever the policy") {
  const Rig rig;
  rig.AddPod("p", "restartPolicy: Never, containers: [{name: c, image: 'app:1'}]");
  rig.AwaitRun("p");
  REQUIRE_OK(rig.pods().Modify(rig.context(), "p", [](Pod& pod) {
    pod.mutable_spec()->mutable_containers(0)->set_image("app:2");
    return absl::OkStatus();
  }));
  CHECK(First(rig.AwaitRun("p", 1)).image() == "app:2");
}

TEST_CASE("a deleted pod goes once it has stopped, or is killed after its grace period") {
  const Rig rig;
  SimulatedRuntime& runtime = rig.runtime("node-0");
  runtime.Script("stubborn", {.stop_time = absl::InfiniteDuration()});
  rig.AddPod("slow", R"(containers: [{name: c, image: stubborn}],
                        initContainers: [{name: side, image: a, restartPolicy: Always}])");
  rig.AddPod("quick");
  rig.AwaitRun("slow");
  rig.AwaitRun("quick");

  const Pod stopping = rig.BeginDeletion("slow", 600);
  CHECK(First(stopping).state().has_running());
  CHECK(stopping.status().init_container_statuses(0).state().has_running());
  REQUIRE_OK(rig.pods().Delete(rig.context(), "quick"));
  CHECK_OK(rig.AwaitGone<Pod>({"default", "quick"}));

  auto watch = Ok(rig.pods().Watch(rig.context()));
  rig.BeginDeletion("slow", 20);
  rig.Advance(absl::Seconds(20));
  WatchEvent<Pod> last = Ok(watch.Next(rig.context())).value();
  while (last.type != EventType::kDeleted) last = Ok(watch.Next(rig.context())).value();
  CHECK(last.object.status().phase() == "Failed");
  CHECK(First(last.object).state().terminated().exit_code() == 137);
  CHECK(Ok(runtime.ListPods(rig.context())).empty());
}

TEST_CASE("a pod fails at its active deadline") {
  const Rig rig;
  rig.AddPod("p", "activeDeadlineSeconds: 60, containers: [{name: c, image: a}]");
  rig.AwaitRun("p");
  rig.Advance(absl::Seconds(60));
  CHECK(rig.AwaitPhase("p", "Failed").status().reason() == "DeadlineExceeded");
}

TEST_CASE("a pod is not ready until its readiness gates are true") {
  const Rig rig;
  rig.AddPod("p", "readinessGates: [{conditionType: a.io/b}], containers: [{name: c, image: a}]");
  CHECK_FALSE(Holds(rig.AwaitRun("p"), "Ready"));
  REQUIRE_OK(rig.pods().ModifyStatus(rig.context(), "p", [&](Pod& pod) {
    SetCondition(*pod.mutable_status()->mutable_conditions(), {"a.io/b", true}, rig.clock()->Now());
    return absl::OkStatus();
  }));
  CHECK(Holds(rig.AwaitPod("p", [](const Pod& pod) { return Holds(pod, "Ready"); }), "a.io/b"));
}

TEST_CASE("the second pod on a host port fails, and never starts") {
  const Rig rig;
  const std::string spec =
      "containers: [{name: c, image: a, ports: [{containerPort: 8, hostPort: 80}]}]";
  rig.AddPod("first", spec);
  rig.AddPod("second", spec);
  rig.AwaitRun("first");
  const Pod loser = rig.AwaitPhase("second", "Failed");
  CHECK(loser.status().reason() == "NodePorts");
  CHECK(loser.status().message() ==
        "Pod was rejected: Predicate NodePorts failed: node(s) didn't have free ports for the "
        "requested pod ports");
  CHECK(rig.AwaitEvent("second", "NodePorts").type() == "Warning");

  REQUIRE_OK(rig.pods().Delete(rig.context(), "first", {.grace_period = absl::ZeroDuration()}));
  rig.AddPod("third", spec);
  rig.AwaitRun("third");
  CHECK(Ok(rig.runtime("node-0").ConfigOf({"default", "third"})).ports.at(0).host_port == 80);
  CHECK(absl::IsNotFound(rig.runtime("node-0").ConfigOf({"default", "second"}).status()));
}

TEST_CASE("a container waits for its ConfigMap, and then has its variables") {
  const Rig rig;
  rig.Apply("{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {KEY: hush}}");
  rig.AddPod("p", R"(containers: [{name: c, image: a, args: ['$(COLOR) at $(IP)'],
      envFrom: [{configMapRef: {name: m}}, {secretRef: {name: s}}],
      env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]}])");
  rig.AwaitWaiting("p", "CreateContainerConfigError", "\"m\"");
  rig.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {COLOR: red}}");
  rig.Advance(absl::Seconds(1));
  const Pod pod = rig.AwaitRun("p");
  const ContainerConfig config = Ok(rig.runtime("node-0").ConfigOf({"default", "p"}, "c"));
  CHECK(config.args.at(0) == "red at " + pod.status().pod_ip());
  const std::map<std::string, std::string> variables(config.environment.begin(),
                                                     config.environment.end());
  CHECK(variables.at("KEY") == "hush");
  CHECK(variables.at("KUBERNETES_SERVICE_PORT") == "443");
}

TEST_CASE("the runtime is given a container's security settings and resources") {
  const Rig rig;
  rig.AddPod("p", R"(securityContext: {runAsGroup: 7, runAsNonRoot: true}, containers: [{
      name: c, image: a, resources: {limits: {cpu: 500m, memory: 1Ki}},
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [cap_kill]}}}])");
  rig.AddPod("root", R"(securityContext: {runAsUser: 5, runAsNonRoot: true},
                        containers: [{name: c, image: a, securityContext: {runAsUser: 0}}])");
  rig.AwaitRun("p");
  const ContainerConfig config = Ok(rig.runtime("node-0").ConfigOf({"default", "p"}, "c"));
  CHECK(config.security.user == 1000);
  CHECK(config.security.group == 7);
  CHECK(config.security.no_new_privileges);
  CHECK(config.security.drop_capabilities == std::vector<std::string>{"KILL"});
  CHECK(config.resources.cpu_limit_millis == 500);
  CHECK(config.resources.memory_limit_bytes == 1024);
  rig.AwaitWaiting("root", "CreateContainerConfigError", "would run as root");
}

}  // namespace
}  // namespace keelson::node::rig
