// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <filesystem>
#include <fstream>

#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "node/rig.h"
#include "support/spoil.h"
#include "support/temp_dir.h"

namespace keelson::node::rig {
namespace {

using coordination::v1::Lease;
using core::v1::Node;

std::shared_ptr<SimulatedRuntime> NewRuntime(const Rig& rig) {
  return std::make_shared<SimulatedRuntime>(SimulatedRuntimeOptions{.clock = rig.clock()});
}

// Is treated as a real one, and has to be polled.
struct PretendRuntime final : SimulatedRuntime {
  explicit PretendRuntime(const Rig& rig) : SimulatedRuntime({.clock = rig.clock()}) {}

  absl::StatusOr<RuntimeInfo> Info(const Context&) override { return RuntimeInfo{"pretend", "1"}; }
  bool Listen(const Listener&) override { return false; }
};

Node AwaitHealth(const Rig& rig, bool ready) {
  return Ok(rig.Await<Node>({"", "node-0"}, [ready](const Node& node) {
    return IsConditionTrue(node.status().conditions(), "Ready") == ready &&
           node.spec().taints().empty() == ready;
  }));
}

TEST_CASE("a node is registered ready and untainted, renews its Lease, and comes back") {
  const Rig rig;
  const Node node = Ok(Api<Node>(rig.client()).Get(rig.context(), "node-0"));
  CHECK(IsConditionTrue(node.status().conditions(), "Ready"));
  CHECK(node.spec().taints().empty());
  CHECK(node.metadata().labels().at("kubernetes.io/hostname") == "node-0");
  CHECK(node.status().allocatable().contains("pods"));

  rig.Advance(absl::Seconds(10));
  const Lease lease = Ok(rig.Await<Lease>({"kube-node-lease", "node-0"}, [&](const Lease& seen) {
    return ToTime(seen.spec().renew_time()) == rig.clock()->Now();
  }));
  CHECK(lease.metadata().owner_references(0).uid() == node.metadata().uid());

  REQUIRE_OK(Api<Node>(rig.client()).Delete(rig.context(), "node-0"));
  REQUIRE_OK(Api<Lease>(rig.client(), "kube-node-lease").Delete(rig.context(), "node-0"));
  rig.Advance(absl::Seconds(10));
  CHECK(AwaitHealth(rig, true).metadata().uid() != node.metadata().uid());
}

TEST_CASE("a runtime that is down holds up its own node's new pods, until it is back") {
  const Rig rig(2);
  rig.AddPod("old");
  rig.AwaitRun("old");
  rig.runtime("node-0").SetDown(true);
  rig.Advance(absl::Seconds(10));
  AwaitHealth(rig, false);
  rig.AddPod("new");
  rig.AwaitWaiting("new", "ContainerCreating", "is down");
  rig.Create<Pod>(
      "{metadata: {name: b}, spec: {nodeName: node-1, containers: [{name: c, image: a}]}}");
  rig.AwaitRun("b");

  rig.runtime("node-0").SetDown(false);
  rig.Advance(absl::Minutes(1));
  rig.AwaitRun("new");
  rig.AwaitRun("old");
  AwaitHealth(rig, true);
}

TEST_CASE("an image that cannot be had holds up only its pods, and is tried again") {
  const Rig rig;
  rig.runtime("node-0").Script("gone", {.pull_error = absl::NotFoundError("no such repository")});
  rig.AddPod("p", "containers: [{name: c, image: gone}]");
  rig.AddPod("never", "containers: [{name: c, image: gone, imagePullPolicy: Never}]");
  rig.AddPod("other");
  CHECK(rig.AwaitWaiting("p", "ImagePullBackOff", "no such repository").status().phase() ==
        "Pending");
  rig.AwaitWaiting("never", "ErrImageNeverPull");
  rig.AwaitRun("other");

  rig.runtime("node-0").Script("gone", {});
  rig.Advance(absl::Seconds(10));
  rig.AwaitRun("p");
  rig.Advance(absl::Seconds(30));
  rig.AwaitRun("never");
}

TEST_CASE("slow pulls and starts hold up no other pod, even with one worker") {
  const Rig rig(0);
  const auto runtime = NewRuntime(rig);
  runtime->Script("huge", {.pull_time = absl::InfiniteDuration()});
  runtime->Script("sluggish", {.start_time = absl::Minutes(1)});
  const std::jthread agent = rig.StartAgent(runtime);
  for (const char* name : {"a", "b", "c"}) {
    rig.AddPod(name, "containers: [{name: c, image: huge}]");
    rig.AwaitWaiting(name, "ContainerCreating");
  }
  rig.AddPod("slow", "containers: [{name: c, image: sluggish}]");
  const auto created = [](const Pod& pod) { return !First(pod).container_id().empty(); };
  CHECK(rig.AwaitPod("slow", created).status().phase() == "Pending");
  rig.AddPod("other");
  rig.AwaitRun("other");
  rig.Advance(absl::Minutes(1));
  rig.AwaitRun("slow");

  // The pull is given up with its last pod, so the next one starts afresh.
  for (const char* name : {"a", "b", "c"}) {
    REQUIRE_OK(rig.pods().Delete(rig.context(), name));
    REQUIRE_OK(rig.AwaitGone<Pod>({"default", name}));
  }
  runtime->Script("huge", {});
  rig.AddPod("d", "containers: [{name: c, image: huge}]");
  rig.AwaitRun("d");
}

TEST_CASE("an agent that restarts adopts what runs, and removes what has no pod") {
  const Rig rig(0);
  const auto runtime = NewRuntime(rig);
  std::jthread agent = rig.StartAgent(runtime);
  for (const char* name : {"kept", "crashed", "orphan"}) {
    rig.AddPod(name);
    rig.AwaitRun(name);
  }
  const Pod before = rig.AwaitRun("kept");
  agent = {};
  REQUIRE_OK(rig.pods().Delete(rig.context(), "orphan", {.grace_period = absl::ZeroDuration()}));
  REQUIRE_OK(runtime->Exit({"default", "crashed"}, "c", 1));

  agent = rig.StartAgent(runtime);
  rig.AwaitRun("crashed", 1);
  rig.Eventually([&] { return !runtime->ConfigOf({"default", "orphan"}).ok(); });
  CHECK(rig.AwaitRun("kept").metadata().resource_version() == before.metadata().resource_version());
}

TEST_CASE("a pod that a new agent cannot decode keeps its containers") {
  const testing::Env env({.controllers = false, .customize = test::SpoilLists});
  const auto runtime = std::make_shared<SimulatedRuntime>();
  const AgentOptions options{.nodes = {{.name = "n", .runtime = runtime}}, .workers = 1};
  const auto add_pod = [&](const std::string& name, const std::string& cpu) {
    env.Create<Pod>("{metadata: {name: " + name + "}, spec: {nodeName: 'n', containers: " +
                    "[{name: c, image: a, resources: {requests: {cpu: " + cpu + "}}}]}}");
  };
  const auto run_agent_until = [&](const std::string& name, const std::string& cpu) {
    env.traffic().ClearRequests();
    const std::jthread agent([&](const std::stop_token& stop) {
      RunAgent(Context(stop), env.client(), options).IgnoreError();
    });
    REQUIRE_OK(env.traffic().AwaitRequests(env.context(), {.verb = "watch", .resource = "pods"}));
    add_pod(name, cpu);
    const Context ctx = env.context();
    while (!runtime->ConfigOf({"default", name}, "c").ok()) {
      REQUIRE_OK(ctx.Sleep(absl::Milliseconds(2)));
    }
  };
  run_agent_until("spoiled", "123m");
  run_agent_until("sound", "1m");

  CHECK_OK(runtime->Exit({"default", "spoiled"}, "c", 0));
}

TEST_CASE("the pause after a slow failure to start counts from the failure") {
  struct SlowRuntime final : SimulatedRuntime {
    explicit SlowRuntime(const Rig& own) : SimulatedRuntime({.clock = own.clock()}), rig(own) {}

    absl::StatusOr<std::string> RunSandbox(const Context& ctx,
                                           const SandboxConfig& config) override {
      if (config.pod.name != "slow" || ++tries > 1)
        return SimulatedRuntime::RunSandbox(ctx, config);
      rig.Advance(absl::Minutes(1));
      return absl::DeadlineExceededError("too slow");
    }

    const Rig& rig;
    std::atomic<int> tries = 0;
  };
  const Rig rig(0);
  const auto runtime = std::make_shared<SlowRuntime>(rig);
  const std::jthread agent = rig.StartAgent(runtime);
  rig.AddPod("slow");
  rig.AwaitEvent("slow", "FailedCreatePodSandBox");
  rig.AddPod("later");
  rig.AwaitRun("later");
  CHECK(runtime->tries == 1);

  rig.Advance(absl::Seconds(1));
  rig.AwaitRun("slow");
}

TEST_CASE("when a runtime has lost its containers, only those that may restart do") {
  const Rig rig(0);
  std::jthread agent = rig.StartAgent(NewRuntime(rig));
  rig.AddPod("always");
  rig.AddPod("once", "restartPolicy: Never, containers: [{name: c, image: a}]");
  rig.AwaitRun("always");
  rig.AwaitRun("once");
  agent = {};

  agent = rig.StartAgent(NewRuntime(rig));
  CHECK(First(rig.AwaitRun("always", 1)).last_state().terminated().exit_code() == 137);
  CHECK(First(rig.AwaitPhase("once", "Failed")).state().terminated().reason() ==
        "ContainerStatusUnknown");
}

TEST_CASE("no container starts before the Services have been listed") {
  const Rig rig(0);
  const auto runtime = NewRuntime(rig);
  rig.traffic().Delay({.verb = "watch", .resource = "services"}, absl::Seconds(1));
  const std::jthread agent = rig.StartAgent(runtime);
  // A watch that is held back is in the record, but AwaitRequests counts it only once it is open.
  const Context ctx = rig.context();
  while (rig.traffic().Requests({.resource = "services"}).empty()) {
    REQUIRE_OK(ctx.Sleep(absl::Milliseconds(2)));
  }
  rig.AddPod("p");
  rig.Create<core::v1::Service>("{metadata: {name: late}, spec: {ports: [{port: 81}]}}");
  REQUIRE_OK(rig.Await<Lease>({"kube-node-lease", "node-0"}));
  CHECK(Ok(runtime->ListPods(rig.context())).empty());

  rig.Advance(absl::Seconds(1));
  rig.AwaitRun("p");
  CHECK(std::ranges::count(Ok(runtime->ConfigOf({"default", "p"}, "c")).environment,
                           std::pair<std::string, std::string>("LATE_SERVICE_PORT", "81")) == 1);
}

TEST_CASE("a pod whose image is there takes one write, which is retried if it fails") {
  const Rig rig(0);
  const auto runtime = NewRuntime(rig);
  REQUIRE_OK(runtime->PullImage(rig.context(), "app:1"));
  const std::jthread agent = rig.StartAgent(runtime, {.dns = {.servers = {"10.0.0.10"}}});
  for (const char* name : {"o", "p", "q"}) {
    rig.AddPod(name);
    rig.AwaitRun(name);
  }
  const auto writes = [&](const char* name) {
    return rig.traffic().Requests({.resource = "pods/status", .name = name}).size();
  };
  // The agent's first collection of images can hold up one pod, which then says that it waits.
  CHECK(std::min(writes("o"), writes("p")) == 1);
  CHECK(rig.traffic().Requests({.resource = "events"}).empty());

  const testing::RequestMatch write{.resource = "pods/status", .name = "r"};
  rig.traffic().Fail(write, InternalError("no"));
  rig.AddPod("r");
  REQUIRE_OK(rig.traffic().AwaitRequests(rig.context(), write));
  rig.Advance(absl::Seconds(1));
  rig.AwaitRun("r");
}

TEST_CASE("on a real runtime, a pod that asks for too much does not run, and is told why") {
  const Rig rig(0);
  const auto runtime = std::make_shared<PretendRuntime>(rig);
  const std::jthread agent = rig.StartAgent(runtime);
  rig.AddPod("p", "containers: [{name: c, image: a, livenessProbe: {grpc: {port: 1}}}]");
  const Pod pod = rig.AwaitWaiting("p", "Unsupported");
  CHECK(pod.status().phase() == "Pending");
  CHECK(pod.status().message() == "This node cannot honour spec.containers[0].livenessProbe");
  CHECK(rig.AwaitEvent("p", "Unsupported").message() == pod.status().message());
  CHECK(Ok(runtime->ListPods(rig.context())).empty());
  REQUIRE_OK(rig.pods().Delete(rig.context(), "p"));
  CHECK_OK(rig.AwaitGone<Pod>({"default", "p"}));
}

TEST_CASE("on a real runtime, a pod waits for its host path, and gets volumes and DNS") {
  const Rig rig(0);
  const test::TempDir dir;
  const std::filesystem::path root = dir.path();
  const std::string data = root / "data";
  std::ofstream(root / "resolv.conf") << "nameserver 192.0.2.53\n";
  const auto runtime = std::make_shared<PretendRuntime>(rig);
  const std::jthread agent =
      rig.StartAgent(runtime, {.resolv_conf = root / "resolv.conf",
                               .volumes = {MakeHostPathPlugin(), MakeEmptyDirPlugin(root)}});
  rig.AddPod("p", "volumes: [{name: e}, {name: h, hostPath: {type: Directory, path: '" + data +
                      R"('}}], containers: [{name: c, image: a, volumeMounts: [
      {name: h, mountPath: /h, readOnly: true}, {name: e, mountPath: /e}]}])");
  rig.AwaitWaiting("p", "ContainerCreating", "is not a directory");
  rig.AwaitEvent("p", "FailedMount");

  std::filesystem::create_directory(data);
  rig.Advance(absl::Seconds(1));
  rig.AwaitRun("p");
  const std::vector<Mount> mounts = Ok(runtime->ConfigOf({"default", "p"}, "c")).mounts;
  CHECK(mounts.at(0) == Mount{data, "/h", true});
  CHECK(std::filesystem::exists(mounts.at(1).host_path));
  CHECK(Ok(runtime->ConfigOf({"default", "p"})).dns.servers.at(0) == "192.0.2.53");
  rig.AwaitEvent("p", "MissingClusterDNS");
  rig.AwaitEvent("p", "Started");

  REQUIRE_OK(runtime->Exit({"default", "p"}, "c", 1));
  rig.Advance(absl::Seconds(1));
  rig.AwaitRun("p", 1);
  REQUIRE_OK(rig.pods().Delete(rig.context(), "p"));
  REQUIRE_OK(rig.AwaitGone<Pod>({"default", "p"}));
  CHECK_FALSE(std::filesystem::exists(mounts.at(1).host_path));
  CHECK(std::filesystem::exists(data));
}

TEST_CASE("bad options for a node are named") {
  const auto message = [](const std::function<void(NodeOptions&)>& edit) {
    ControlPlaneOptions options{.nodes = Ok(SimulatedNodes(2))};
    edit(options.nodes[1]);
    return test::MessageOf(CreateControlPlane(std::move(options)));
  };
  using test::Contains;
  CHECK_THAT(message([](NodeOptions& node) { node.name = "node-0"; }), Contains("has its name"));
  CHECK_THAT(message([](NodeOptions& node) { node.runtime = nullptr; }), Contains("no runtime"));
  CHECK_THAT(message([](NodeOptions& node) { node.ip = "x"; }), Contains("not an IP address"));
  CHECK_THAT(message([](NodeOptions& node) { node.capacity["cpu"] = "-1"; }), Contains("\"cpu\""));
  CHECK_THAT(message([](NodeOptions& node) { node.images.low_percent = 90; }),
             Contains("low_percent"));
  CHECK(absl::IsInvalidArgument(SimulatedNodes(-1).status()));
}

}  // namespace
}  // namespace keelson::node::rig
