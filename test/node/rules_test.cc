// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <set>
#include <string>
#include <vector>

#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "node/backoff.h"
#include "node/host_ports.h"
#include "node/images/image_rules.h"
#include "node/pods/phase.h"
#include "node/pods/unsupported.h"
#include "support/check.h"

namespace keelson::node {
namespace {

using Strings = std::vector<std::string>;

Pod ParsePod(const std::string& yaml) {
  return test::Ok(Decode(yaml, Format::kYaml, KindOf<Pod>())).As<Pod>();
}

// A container is "running", "waiting", "backoff", "none" or an exit code. "init:" or "sidecar:" may
// come first.
std::string PhaseOf(const std::string& policy, const Strings& containers, bool ending = false) {
  Pod pod;
  pod.mutable_spec()->set_restart_policy(policy);
  for (const std::string& text : containers) {
    const std::size_t colon = text.find(':');
    const bool init = colon != std::string::npos;
    const std::string state = init ? text.substr(colon + 1) : text;
    Container& container =
        *(init ? pod.mutable_spec()->add_init_containers() : pod.mutable_spec()->add_containers());
    container.set_name(std::to_string(&text - containers.data()));
    if (text.starts_with("sidecar")) container.set_restart_policy("Always");
    if (state == "none") continue;
    ContainerStatus& status = *(init ? pod.mutable_status()->add_init_container_statuses()
                                     : pod.mutable_status()->add_container_statuses());
    status.set_name(container.name());
    status.set_started(state == "running");
    if (state == "running") {
      status.mutable_state()->mutable_running();
    } else if (state == "waiting" || state == "backoff") {
      status.mutable_state()->mutable_waiting();
      if (state == "backoff") status.mutable_last_state()->mutable_terminated()->set_exit_code(1);
    } else {
      status.mutable_state()->mutable_terminated()->set_exit_code(std::stoi(state));
    }
  }
  return PodPhase(pod.spec(), pod.status(), ending);
}

TEST_CASE("a pod's phase follows from its containers and its restart policy") {
  CHECK(PhaseOf("Never", {"running", "1"}) == "Running");
  CHECK(PhaseOf("Never", {"0", "1"}) == "Failed");
  CHECK(PhaseOf("OnFailure", {"0", "1"}) == "Running");
  CHECK(PhaseOf("Always", {"running", "none"}) == "Pending");
  CHECK(PhaseOf("Always", {"running", "waiting"}) == "Pending");
  CHECK(PhaseOf("Always", {"backoff"}) == "Running");
  CHECK(PhaseOf("Always", {"0", "0"}) == "Running");
  CHECK(PhaseOf("OnFailure", {"0", "0"}) == "Succeeded");
  CHECK(PhaseOf("Never", {"0"}) == "Succeeded");
  CHECK(PhaseOf("Always", {"0"}, /*ending=*/true) == "Succeeded");
  CHECK(PhaseOf("Always", {"0", "137"}, /*ending=*/true) == "Failed");
}

TEST_CASE("init containers and sidecars count towards the phase") {
  CHECK(PhaseOf("Never", {"init:1", "waiting"}) == "Failed");
  CHECK(PhaseOf("Never", {"init:backoff", "waiting"}) == "Failed");
  CHECK(PhaseOf("Always", {"init:backoff", "waiting"}) == "Pending");
  CHECK(PhaseOf("Always", {"init:running", "running"}) == "Pending");
  CHECK(PhaseOf("Always", {"init:none", "running"}) == "Pending");
  CHECK(PhaseOf("Always", {"init:0", "running"}) == "Running");
  CHECK(PhaseOf("Never", {"sidecar:waiting", "waiting"}) == "Pending");
  CHECK(PhaseOf("Never", {"sidecar:running", "0"}) == "Running");
  CHECK(PhaseOf("Never", {"sidecar:137", "0"}) == "Succeeded");
}

Pod PodWithPort(const std::string& name, int created, const std::string& port) {
  Pod pod = ParsePod("{spec: {containers: [{name: c, ports: [" + port + "]}]}}");
  pod.mutable_metadata()->set_name(name);
  pod.mutable_metadata()->set_uid(name);
  *pod.mutable_metadata()->mutable_creation_timestamp() = MakeTime(absl::FromUnixSeconds(created));
  return pod;
}

TEST_CASE("a host port conflicts only on its protocol, and on its address or the wildcard") {
  const auto fits = [](const std::string& port) {
    HostPortLedger ledger;
    ledger.Note(PodWithPort("held", 1, "{hostIP: 10.1.1.1, hostPort: 80, protocol: TCP}"));
    ledger.Note(PodWithPort("new", 2, port));
    return !ledger.IsRejected("new");
  };
  CHECK(fits("{hostIP: 10.1.1.2, hostPort: 80}"));
  CHECK(fits("{hostPort: 80, protocol: UDP}"));
  CHECK(fits("{hostPort: 81}"));
  CHECK(fits("{containerPort: 80}"));
  CHECK(fits("{hostIP: '::', hostPort: 80}"));
  CHECK_FALSE(fits("{hostPort: 80}"));
  CHECK_FALSE(fits("{hostIP: 0.0.0.0, hostPort: 80}"));
  CHECK_FALSE(fits("{hostIP: 10.1.1.1, hostPort: 80}"));
}

TEST_CASE("the host ports of sidecars count, and those of other init containers do not") {
  const Pod pod = ParsePod(R"({spec: {initContainers: [{ports: [{hostPort: 1}]},
                                                {restartPolicy: Always, ports: [{hostPort: 2}]}]}})");
  REQUIRE(PortMappingsOf(pod.spec()).size() == 1);
  CHECK(PortMappingsOf(pod.spec())[0].host_port == 2);
}

TEST_CASE("of new pods that want one host port, the oldest wins, then the first by name") {
  HostPortLedger ledger;
  ledger.Note(PodWithPort("a", 2, "{hostPort: 80}"));
  ledger.Note(PodWithPort("c", 1, "{hostPort: 80}"));
  ledger.Note(PodWithPort("b", 1, "{hostPort: 80}"));
  CHECK(ledger.IsRejected("a"));
  CHECK(ledger.IsRejected("c"));
  CHECK_FALSE(ledger.IsRejected("b"));

  SECTION("an admitted pod beats an older one") {
    ledger.Note(PodWithPort("older", 0, "{hostPort: 80}"));
    CHECK(ledger.IsRejected("older"));
  }
  SECTION("a loser stays rejected when the port comes free, and blocks nothing") {
    ledger.Forget("b");
    ledger.Note(PodWithPort("d", 3, "{hostPort: 80}"));
    CHECK(ledger.IsRejected("a"));
    CHECK_FALSE(ledger.IsRejected("d"));
  }
  SECTION("a finished pod blocks nothing") {
    Pod finished = PodWithPort("b", 1, "{hostPort: 80}");
    finished.mutable_status()->set_phase("Succeeded");
    ledger.Note(finished);
    ledger.Note(PodWithPort("d", 3, "{hostPort: 80}"));
    CHECK_FALSE(ledger.IsRejected("d"));
  }
  SECTION("an entry goes when its pod leaves the node") {
    ledger.Forget("a");
    CHECK_FALSE(ledger.IsRejected("a"));
  }
}

TEST_CASE("a pod that an earlier agent started keeps its host port") {
  HostPortLedger ledger;
  Pod started = PodWithPort("started", 2, "{hostPort: 80}");
  *started.mutable_status()->mutable_start_time() = MakeTime(absl::FromUnixSeconds(3));
  ledger.Note(PodWithPort("older", 1, "{hostPort: 80}"));
  ledger.Note(started);
  CHECK(ledger.IsRejected("older"));
  CHECK_FALSE(ledger.IsRejected("started"));
}

TEST_CASE("the pull policy decides whether an image is pulled") {
  CHECK(ShouldPull("Always", /*present=*/true));
  CHECK(ShouldPull("IfNotPresent", /*present=*/false));
  CHECK_FALSE(ShouldPull("IfNotPresent", /*present=*/true));
  CHECK_FALSE(ShouldPull("Never", /*present=*/false));
}

TEST_CASE("restarts back off from ten seconds to five minutes, until a long run") {
  std::vector<std::int64_t> seconds;
  absl::Duration pause;
  for (int i = 0; i < 8; ++i) {
    pause = RestartPause(i == 0, pause, absl::Seconds(1));
    seconds.push_back(absl::ToInt64Seconds(pause));
  }
  CHECK(seconds == std::vector<std::int64_t>{0, 10, 20, 40, 80, 160, 300, 300});
  CHECK(RestartPause(false, pause, absl::Minutes(10)) == absl::ZeroDuration());
}

TEST_CASE("collection starts at the high threshold, and aims for the low one") {
  CHECK(test::Ok(BytesToFree({1000, 100}, {})) == 100);
  CHECK(test::Ok(BytesToFree({1000, 159}, {})) == 41);
  CHECK(test::Ok(BytesToFree({1000, 160}, {})) == 0);
  CHECK(test::Ok(BytesToFree({1000, 5000}, {})) == 0);
  CHECK(test::Ok(BytesToFree({UINT64_MAX, 0}, {})) == UINT64_MAX / 5);
  CHECK(absl::IsFailedPrecondition(BytesToFree({0, 0}, {}).status()));
}

TEST_CASE("images go in order of last use, but not the young, the used or the pinned") {
  const absl::Time now = absl::FromUnixSeconds(1'000'000);
  std::vector<Image> images = {{.id = "C", .size_bytes = 500},
                               {.id = "B", .size_bytes = 70},
                               {.id = "A", .size_bytes = 60},
                               {.id = "pinned", .size_bytes = 9, .pinned = true},
                               {.id = "used", .size_bytes = 9}};
  ImageRecords records({.max_age = absl::Minutes(30)});
  records.Refresh(images, {"B"}, now - absl::Hours(1));
  records.Refresh(images, {"C"}, now - absl::Minutes(5));
  images.push_back({.id = "D", .size_bytes = 300});
  records.Refresh(images, {}, now - absl::Seconds(30));
  records.Refresh(images, {"used"}, now);
  Strings removed;
  std::string stuck;
  const auto remove = [&](const std::string& id) {
    if (id == stuck) return absl::InternalError("it is stuck");
    removed.push_back(id);
    return absl::OkStatus();
  };

  SECTION("until the target is met") {
    CHECK_OK(records.Free(100, now, remove));
    CHECK(removed == Strings{"A", "B"});
  }
  SECTION("a failure is noted, and the run goes on") {
    stuck = "A";
    CHECK(test::MessageOf(records.Free(100, now, remove)) == "error: it is stuck");
    CHECK(removed == Strings{"B", "C"});
  }
  SECTION("falling short is an error") {
    CHECK(absl::IsResourceExhausted(records.Free(700, now, remove)));
    CHECK(removed == Strings{"A", "B", "C"});
  }
  SECTION("those unused for longer than the maximum age go anyway") {
    CHECK_OK(records.RemoveExpired(now, remove));
    CHECK(removed == Strings{"A", "B"});
  }
  SECTION("but not before the agent has run for that long") {
    ImageRecords fresh({.max_age = absl::Minutes(30)});
    fresh.Refresh(images, {}, now);
    CHECK_OK(fresh.RemoveExpired(now + absl::Minutes(30), remove));
    CHECK(removed.empty());
  }
}

Strings Refused(const std::string& spec, const RuntimeInfo& runtime = {}) {
  return UnsupportedFields(ParsePod("{spec: " + spec + "}").spec(), runtime,
                           {MakeHostPathPlugin(), MakeProjectedPlugin("/unused")});
}

TEST_CASE("a real node refuses each field that it would not honour") {
  CHECK(Refused(R"({hostUsers: true, tolerations: [{operator: Exists}], runtimeClassName: "",
                    volumes: [{hostPath: {path: /x}}], securityContext: {runAsUser: 0},
                    containers: [{tty: false, resources: {limits: {cpu: 1}}}]})") == Strings{});
  CHECK(Refused("{containers: [{}, {livenessProbe: {}, lifecycle: {}}]}") ==
        Strings{"spec.containers[1].lifecycle", "spec.containers[1].livenessProbe"});
  CHECK(Refused(R"({automountServiceAccountToken: true, volumes: [{name: v, secret: {}}],
                    containers: [{stdin: true, tty: true, volumeMounts: [{name: v, subPath: a}],
                                  startupProbe: {httpGet: {port: 1}, periodSeconds: 1}}]})",
                {.probes = true}) == Strings{});
  CHECK(Refused(R"({volumes: [{name: v, hostPath: {path: /x}}],
                    containers: [{volumeMounts: [{name: v, subPathExpr: a}]}]})") ==
        Strings{"spec.containers[0].volumeMounts[0].subPathExpr"});
  CHECK(Refused("{hostUsers: false, securityContext: {fsGroup: 0}}") ==
        Strings{"spec.hostUsers", "spec.securityContext.fsGroup"});
  CHECK(Refused("{initContainers: [{securityContext: {seccompProfile: {type: Localhost}}}]}") ==
        Strings{"spec.initContainers[0].securityContext.seccompProfile.type"});
  CHECK(Refused("{containers: [{volumeMounts: [{subPath: a}]}], volumes: [{nfs: {}}]}") ==
        Strings{"spec.containers[0].volumeMounts[0].subPath", "spec.volumes[0]"});
  CHECK(Refused("{containers: [{resources: {limits: {example.com/gpu: 1}}}]}") ==
        Strings{"spec.containers[0].resources.limits[example.com/gpu]"});
}

TEST_CASE("a real node refuses what its runtime cannot do") {
  const std::string spec = R"({containers: [{ports: [{hostPort: 80}], resources: {limits: {cpu: 1}},
      securityContext: {privileged: true, seccompProfile: {type: RuntimeDefault}}}]})";
  CHECK(Refused(spec).empty());
  for (bool RuntimeInfo::* ability :
       {&RuntimeInfo::pod_network, &RuntimeInfo::host_ports, &RuntimeInfo::resource_limits,
        &RuntimeInfo::privileged, &RuntimeInfo::seccomp}) {
    RuntimeInfo runtime;
    runtime.*ability = false;
    CHECK(Refused(spec, runtime).size() == 1);
  }
}

TEST_CASE("a real node refuses a field of a newer Kubernetes") {
  PodSpec spec;
  spec.mutable_unknown_fields()->AddLengthDelimited(98, "");
  spec.mutable_unknown_fields()->AddVarint(99, 1);
  CHECK(UnsupportedFields(spec, {}, {}) == Strings{"spec.#99"});
}

}  // namespace
}  // namespace keelson::node
