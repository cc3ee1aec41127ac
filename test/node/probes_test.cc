// SPDX-License-Identifier: Apache-2.0
#include <atomic>

#include "keelson/api/core/v1/node.pb.h"
#include "node/rig.h"

namespace keelson::node::rig {
namespace {

const ObjectKey kProbedPod{"default", "p"};

// Runs each case twice: the tries that are counted from a forecast must agree with real ones.
struct ProbeRig : Rig {
  ProbeRig() : Rig(0) {
    if (GENERATE(false, true)) node = std::make_shared<SeemsReal>(*this);
    agent = StartAgent(node);
    Ok(Await<core::v1::Node>({"", "node-0"}));
  }

  Pod AddProbed(const std::string& probes, const std::string& more = "") const {
    AddPod("p", more + "containers: [{name: c, image: app, " + probes + "}]");
    return Settled("p");
  }
  void Set(Probe::Purpose purpose, bool passes) const {
    REQUIRE_OK(node->SetProbe(kProbedPod, "c", purpose, passes));
    REQUIRE_OK(Settle());
  }

  std::shared_ptr<SimulatedRuntime> node =
      std::make_shared<SimulatedRuntime>(SimulatedRuntimeOptions{.clock = clock()});
  std::jthread agent;
};

TEST_CASE_METHOD(ProbeRig, "readiness follows the delay, the period and both thresholds") {
  node->Script("app", {.readiness = {.passes_after = absl::Seconds(20)}});
  const Pod pod =
      AddProbed("readinessProbe: {grpc: {port: 1}, initialDelaySeconds: 5, successThreshold: 2}");
  CHECK(pod.status().phase() == "Running");
  CHECK(First(pod).started());
  CHECK(FindCondition(pod.status().conditions(), "ContainersReady")->reason() ==
        "ContainersNotReady");
  CHECK_FALSE(IsReady(After(34, "p")));
  CHECK(AwaitEvent("p", "Unhealthy").message() == "Readiness probe failed: it is scripted to fail");
  CHECK(IsReady(After(1, "p")));

  Set(Probe::Purpose::kReadiness, false);
  CHECK(IsReady(After(29, "p")));
  Set(Probe::Purpose::kReadiness, true);
  CHECK(IsReady(After(1, "p")));
  Set(Probe::Purpose::kReadiness, false);
  CHECK(IsReady(After(29, "p")));
  CHECK_FALSE(First(After(1, "p")).ready());
  CHECK(First(After(600, "p")).restart_count() == 0);
}

TEST_CASE_METHOD(ProbeRig, "a failed liveness probe kills within its own grace period") {
  node->Script("app", {.stop_time = absl::Hours(1), .liveness = {.fails_after = absl::Seconds(7)}});
  AddProbed("livenessProbe: {grpc: {port: 1}, periodSeconds: 5, terminationGracePeriodSeconds: 4}");
  CHECK(First(After(23, "p")).restart_count() == 0);
  CHECK(AwaitEvent("p", "Killing").message() ==
        "Container c failed liveness probe, will be restarted");
  const Pod pod = After(1, "p");
  CHECK(First(pod).restart_count() == 1);
  CHECK(First(pod).last_state().terminated().exit_code() == 137);
}

TEST_CASE_METHOD(ProbeRig, "a container that a probe has stopped comes back unless under Never") {
  const std::string policy = GENERATE("OnFailure", "Never");
  AddProbed("livenessProbe: {grpc: {port: 1}}", "restartPolicy: " + policy + ", ");
  Set(Probe::Purpose::kLiveness, false);
  const Pod pod = After(300, "p");
  CHECK(First(pod).restart_count() == (policy == "Never" ? 0 : 1));
  CHECK(IsReady(pod) == (policy != "Never"));
}

TEST_CASE_METHOD(ProbeRig, "the other probes wait for the startup probe") {
  node->Script("app", {.startup = {.passes_after = absl::Seconds(45)},
                       .liveness = {.passes_after = absl::Seconds(45)}});
  AddProbed(R"(startupProbe: {grpc: {port: 1}, failureThreshold: 6},
               livenessProbe: {grpc: {port: 1}, failureThreshold: 1},
               readinessProbe: {grpc: {port: 1}})");
  const Pod starting = After(49, "p");
  CHECK_FALSE((First(starting).started() || First(starting).ready()));
  const Pod started = After(1, "p");
  CHECK((First(started).started() && IsReady(started)));
  Set(Probe::Purpose::kStartup, false);
  CHECK(First(After(300, "p")).restart_count() == 0);
}

TEST_CASE_METHOD(ProbeRig, "a sidecar holds up its pod until it has started, and is restarted") {
  node->Script("side", {.startup = kFailing});
  AddProbed("", R"(initContainers: [{name: s, image: side, restartPolicy: Always,
                                     startupProbe: {grpc: {port: 1}}}], )");
  const Pod held = After(20, "p");
  CHECK(held.status().phase() == "Pending");
  CHECK(held.status().init_container_statuses(0).restart_count() == 1);
  CHECK(First(held).state().waiting().reason() == "PodInitializing");
  node->Script("side", {});
  REQUIRE_OK(Settle());
  CHECK(IsReady(After(10, "p")));
}

TEST_CASE_METHOD(ProbeRig, "a terminating pod is probed for readiness alone") {
  node->Script("app", {.stop_time = absl::Hours(1)});
  AddProbed(R"(livenessProbe: {grpc: {port: 1}, terminationGracePeriodSeconds: 1},
               readinessProbe: {grpc: {port: 1}})");
  BeginDeletion("p", 100);
  Set(Probe::Purpose::kLiveness, false);
  CHECK(IsReady(After(40, "p")));
  Set(Probe::Purpose::kReadiness, false);
  const Pod pod = After(40, "p");
  CHECK_FALSE(IsReady(pod));
  CHECK(First(pod).state().has_running());
}

TEST_CASE_METHOD(ProbeRig, "a new agent takes over what the probes have found") {
  AddProbed("startupProbe: {grpc: {port: 1}}, readinessProbe: {grpc: {port: 1}}");
  const Pod before = After(5, "p");
  REQUIRE(IsReady(before));
  agent = {};
  Set(Probe::Purpose::kStartup, false);
  Set(Probe::Purpose::kReadiness, false);
  agent = StartAgent(node);
  AwaitEvent("p", "Unhealthy");
  CHECK(After(19, "p").metadata().resource_version() == before.metadata().resource_version());
  CHECK_FALSE(IsReady(After(1, "p")));
}

TEST_CASE_METHOD(ProbeRig, "a probe of a port name that the container lacks says so") {
  CHECK_FALSE(IsReady(AddProbed("readinessProbe: {httpGet: {port: web}}")));
  CHECK_THAT(AwaitEvent("p", "Unhealthy").message(), test::Contains("no port named \"web\""));
}

TEST_CASE("a simulated container passes at once, and a steady answer costs nothing") {
  struct CountingRuntime final : SimulatedRuntime {
    using SimulatedRuntime::SimulatedRuntime;
    absl::StatusOr<PodState> GetPod(const Context& ctx, const std::string& uid) override {
      ++looks;
      return SimulatedRuntime::GetPod(ctx, uid);
    }
    std::atomic<int> looks = 0;
  };
  const Rig rig(0);
  const auto node =
      std::make_shared<CountingRuntime>(SimulatedRuntimeOptions{.clock = rig.clock()});
  node->ScriptPod({"default", "sick"}, {.readiness = kFailing});
  const std::jthread agent = rig.StartAgent(node);
  const std::string probe = "{grpc: {port: 1}, initialDelaySeconds: 30}";
  for (const char* name : {"well", "sick"}) {
    rig.AddPod(name, "containers: [{name: c, image: app, startupProbe: " + probe +
                         ", readinessProbe: " + probe + ", livenessProbe: " + probe + "}]");
  }
  CHECK(IsReady(rig.AwaitPhase("well", "Running")));
  CHECK_FALSE(IsReady(rig.After(30, "sick")));
  const int looks = node->looks;
  CHECK_FALSE(IsReady(rig.After(600, "sick")));
  CHECK(node->looks == looks);
}

TEST_CASE("a jump of the clock counts the tries that it passes over") {
  const Rig rig;
  rig.runtime("node-0").Script("app", {.startup = {.passes_after = absl::Minutes(1)}});
  rig.AddPod("p", "containers: [{name: c, image: app, startupProbe: {grpc: {port: 1}}}]");
  REQUIRE_OK(rig.Settle());
  rig.Advance(absl::Minutes(10));
  CHECK(First(rig.Settled("p")).restart_count() == 1);
}

TEST_CASE("scripted readiness holds for a container that has no probe") {
  const Rig rig;
  rig.runtime("node-0").Script("app:1", {.readiness = {.passes_after = absl::Seconds(7)}});
  rig.AddPod("p");
  REQUIRE_OK(rig.Settle());
  CHECK_FALSE(IsReady(rig.After(6, "p")));
  CHECK(IsReady(rig.After(1, "p")));
  REQUIRE_OK(rig.runtime("node-0").SetProbe(kProbedPod, "c", Probe::Purpose::kReadiness, false));
  CHECK_FALSE(IsReady(rig.Settled("p")));
}

TEST_CASE("a probe that hangs holds up no other pod, and one that errs does not count") {
  struct Prober final : SeemsReal {
    using SeemsReal::SeemsReal;
    absl::StatusOr<ProbeResult> RunProbe(const Context& ctx, const std::string& /*id*/,
                                         const Probe& probe) override {
      if (probe.method == Probe::Method::kGrpc) return ctx.Sleep(absl::Hours(1));
      if (probe.method == Probe::Method::kTcp) return absl::UnavailableError("away");
      return ProbeResult{.passed = probe.command == std::vector<std::string>{"test", "7"} ||
                                   (probe.method == Probe::Method::kHttps && probe.port == 8443 &&
                                    probe.host.starts_with("10.128.") &&
                                    probe.timeout == absl::Seconds(3))};
    }
  };
  const Rig rig(0);
  const std::jthread agent = rig.StartAgent(std::make_shared<Prober>(rig));
  rig.AddPod("slow", R"(containers: [{name: c, image: a,
      readinessProbe: {grpc: {port: 1}, timeoutSeconds: 3600}}])");
  rig.AwaitRun("slow");
  rig.AddPod("p", R"yaml(containers: [{name: c, image: a, env: [{name: NUMBER, value: '7'}],
      ports: [{name: web, containerPort: 8443}],
      startupProbe: {exec: {command: [test, '$(NUMBER)']}},
      readinessProbe: {httpGet: {port: web, scheme: HTTPS}, timeoutSeconds: 3},
      livenessProbe: {tcpSocket: {port: 1}, failureThreshold: 1}}])yaml");
  rig.AwaitPod("p", IsReady);
  CHECK_THAT(rig.AwaitEvent("p", "Unhealthy").message(), test::Contains("unknown state: away"));
  CHECK(First(rig.Settled("p")).restart_count() == 0);
  REQUIRE_OK(rig.pods().Delete(rig.context(), "slow"));
  CHECK_OK(rig.AwaitGone<Pod>({"default", "slow"}));
}

}  // namespace
}  // namespace keelson::node::rig
