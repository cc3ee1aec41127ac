// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <stdexcept>

#include "node/rig.h"

namespace keelson::node::rig {
namespace {

const ObjectKey kScriptedPod{"default", "p"};

// A caller that sends `input`, and keeps what comes.
struct ScriptCaller final : ProcessStreams, http::Duplex {
  explicit ScriptCaller(std::string sent = "") : input(std::move(sent)) {}

  Opened opened() const override { return {.input = true, .output = true, .errors = true}; }
  absl::StatusOr<bool> Read(const Context& /*ctx*/, std::string& out) override {
    out += input;
    return !std::exchange(input, "").empty();
  }
  absl::Status Write(const Context& /*ctx*/, std::string_view bytes) override {
    output += bytes;
    return absl::OkStatus();
  }
  absl::Status WriteError(const Context& /*ctx*/, std::string_view bytes) override {
    errors += bytes;
    return absl::OkStatus();
  }
  absl::StatusOr<std::optional<TerminalSize>> NextSize(const Context& /*ctx*/) override {
    return std::nullopt;
  }
  void Queue(std::string_view bytes) override { output += bytes; }
  absl::Status Flush(const Context& /*ctx*/) override { return absl::OkStatus(); }

  std::string input;
  std::string output;
  std::string errors;
};

struct ScriptRig : Rig {
  Pod AddAnnotated(const std::string& annotations,
                   const std::string& spec = "containers: [{name: c, image: app}]") const {
    Create<Pod>("{metadata: {name: p, annotations: {" + annotations +
                "}}, spec: {nodeName: node-0, " + spec + "}}");
    return Settled("p");
  }
  static std::string Bare(const std::string& id) { return id.substr(id.find("://") + 3); }
  std::string Id(int index = 0) const {
    return Bare(Settled("p").status().container_statuses(index).container_id());
  }
  std::string Log(const std::string& id, const LogQuery& query = {}) const {
    std::string log;
    REQUIRE_OK(node.ReadLog(context(), id, query, [&](absl::Time, std::string_view text) {
      log += text;
      return absl::OkStatus();
    }));
    return log;
  }
  absl::Status Connect(std::uint16_t port, ScriptCaller& caller) const {
    const PodState state = Ok(node.GetPod(context(), Settled("p").metadata().uid()));
    return node.ForwardPort(context(), state.sandboxes.at(0).id, port, caller);
  }

  SimulatedRuntime& node = runtime("node-0");
};

TEST_CASE_METHOD(ScriptRig, "a log has a tail and times, and outlasts its run") {
  node.Script("app", {.log = {"one", "two"}});
  AddAnnotated("");
  const std::string id = Id();
  Advance(absl::Seconds(5));
  REQUIRE_OK(node.WriteLog(kScriptedPod, "c", "three\n\nfive\n"));
  CHECK(Log(id, {.tail_lines = 2}) == "\nfive\n");
  CHECK(Log(id, {.tail_lines = 0}).empty());
  CHECK(Log(id, {.since = clock()->Now()}) == "three\n\nfive\n");
  REQUIRE_OK(node.Exit(kScriptedPod, "c", 1));
  CHECK(Log(Id()) == "one\ntwo\n");
  CHECK(Log(id, {.follow = true}) == "one\ntwo\nthree\n\nfive\n");
  CHECK(absl::IsNotFound(node.WriteLog(kScriptedPod, "other", "x")));
}

TEST_CASE_METHOD(ScriptRig, "a log is followed until the container exits") {
  node.Script("app", {.run_time = absl::Minutes(1), .log = {"early"}});
  AddAnnotated("");
  std::string log;
  absl::Status status;
  const std::string id = Id();
  std::atomic<int> lines = 0;
  std::jthread follower([&] {
    status = node.ReadLog(context(), id, {.follow = true}, [&](absl::Time, std::string_view text) {
      log += text;
      ++lines;
      return absl::OkStatus();
    });
  });
  Eventually([&] { return lines == 1; });
  REQUIRE_OK(node.WriteLog(kScriptedPod, "c", "late"));
  Eventually([&] { return lines == 2; });
  Advance(absl::Minutes(1));
  follower.join();
  CHECK_OK(status);
  CHECK(log == "early\nlate\n");
}

TEST_CASE_METHOD(ScriptRig, "a log keeps only its end") {
  AddAnnotated("");
  for (int i = 0; i < 50; ++i)
    REQUIRE_OK(node.WriteLog(kScriptedPod, "c", std::string(100'000, 'x')));
  REQUIRE_OK(node.WriteLog(kScriptedPod, "c", "last"));
  const std::string log = Log(Id());
  CHECK((log.size() > 1'000'000 && log.size() <= 2 << 20 && log.ends_with("x\nlast\n")));
}

TEST_CASE_METHOD(ScriptRig, "an exec or a port that is not scripted says how to script it") {
  AddAnnotated("");
  ScriptCaller caller;
  CHECK_THAT(test::MessageOf(node.Exec(context(), Id(), {"ls"}, caller)),
             test::Contains("keelson/exec-output"));
  CHECK_THAT(test::MessageOf(Connect(80, caller)), test::Contains("keelson/port-80"));
  CHECK(absl::IsNotFound(node.Exec(context(), "nobody", {"ls"}, caller).status()));
}

TEST_CASE_METHOD(ScriptRig, "an exec, an attach and a port run their scripts") {
  AddAnnotated("");
  const ProcessScript echo = [](const Context& ctx, const SimulatedProcess& process) {
    if (process.command.size() > 1) throw std::runtime_error("too many");
    std::string text = process.pod.name + process.container;
    for (const std::string& word : process.command) text += word;
    process.streams.Read(ctx, text).IgnoreError();
    return process.streams.Write(ctx, text).ok() ? 3 : 1;
  };
  node.Script("app",
              {.exec = echo, .attach = echo, .ports = {{80, Replies("HTTP/1.0 200\r\n\r\n")}}});
  ScriptCaller exec("!");
  CHECK(Ok(node.Exec(context(), Id(), {"cat"}, exec)) == 3);
  CHECK(exec.output == "pccat!");
  CHECK_THAT(test::MessageOf(node.Exec(context(), Id(), {"a", "b"}, exec)),
             test::Contains("too many"));
  ScriptCaller attach("?");
  CHECK_OK(node.Attach(context(), Id(), attach));
  CHECK(attach.output == "pc?");
  ScriptCaller browser("GET / HTTP/1.0\r\n\r\n");
  CHECK_OK(Connect(80, browser));
  CHECK((browser.input.empty() && browser.output.starts_with("HTTP/1.0 200")));

  node.ScriptPod(kScriptedPod, {.exec = Prints("out", 2, "err")}, "c");
  ScriptCaller canned;
  CHECK(Ok(node.Exec(context(), Id(), {"x"}, canned)) == 2);
  CHECK(canned.output + canned.errors == "outerr");
}

TEST_CASE_METHOD(ScriptRig, "an exec ends with its container") {
  node.Script("app", {.exec = [this](const Context& ctx, const SimulatedProcess& process) {
                node.Exit(process.pod, process.container, 1).IgnoreError();
                return absl::StatusOr<int>(ctx.Sleep(absl::Hours(1)));
              }});
  AddAnnotated("");
  ScriptCaller caller;
  CHECK(Ok(node.Exec(context(), Id(), {"sleep"}, caller)) == 137);
}

TEST_CASE("SimulatedPods scripts every node, and finds a pod's") {
  SimulatedPods all;
  const testing::Env env({.nodes = 2, .manual_clock = true, .customize = [&](auto& plane) {
                            all = SimulatedPods(plane.nodes);
                          }});
  all.Script("app", {.readiness = kFailing});
  all.ScriptPod({"default", "1b"}, {});
  for (const std::string name : {"0a", "1a", "1b"}) {
    env.Create<Pod>("{metadata: {name: " + name + "}, spec: {nodeName: node-" + name[0] +
                    ", containers: [{name: c, image: app}]}}");
    REQUIRE_OK(env.Settle());
    CHECK(IsReady(Ok(env.Await<Pod>({"default", name}))) == (name == "1b"));
  }
  REQUIRE_OK(all.SetProbe({"default", "1a"}, "c", Probe::Purpose::kReadiness, true));
  CHECK_OK(env.Await<Pod>({"default", "1a"}, IsReady));
  REQUIRE_OK(all.Exit({"default", "0a"}, "c", 1));
  REQUIRE_OK(env.Settle());
  CHECK(Ok(all.ConfigOf({"default", "0a"}, "c")).attempt == 1);
  CHECK(absl::IsNotFound(all.KillSandbox({"default", "absent"})));
}

TEST_CASE_METHOD(ScriptRig, "annotations give the run time and the exit code") {
  AddAnnotated("keelson/run-time: 10s, keelson/exit-code: '3', keelson/run-time.d: 1m", R"(
      restartPolicy: Never,
      initContainers: [{name: i, image: app}, {name: s, image: app, restartPolicy: Always}],
      containers: [{name: c, image: app}, {name: d, image: app}])");
  CHECK(After(9, "p").status().phase() == "Pending");
  const Pod pod = After(11, "p");
  CHECK(First(pod).state().terminated().exit_code() == 3);
  CHECK(pod.status().init_container_statuses(1).restart_count() == 0);
  CHECK(After(49, "p").status().phase() == "Running");
  CHECK(After(1, "p").status().phase() == "Failed");
}

TEST_CASE_METHOD(ScriptRig, "editing an annotation changes a running pod at once") {
  AddAnnotated("keelson/ready: 30s, keelson/log: one",
               "restartPolicy: Never, containers: [{name: c, image: app, readinessProbe: {grpc: "
               "{port: 1}}}]");
  CHECK_FALSE(IsReady(After(29, "p")));
  CHECK(IsReady(After(1, "p")));
  Annotate("p", "keelson/ready", "false");
  CHECK_FALSE(IsReady(Settled("p")));
  Annotate("p", "keelson/ready.c", "true");
  CHECK(IsReady(Settled("p")));
  Annotate("p", "keelson/log", "one\ntwo");
  CHECK(Log(Id()) == "one\ntwo\n");
  Annotate("p", "keelson/exit-code", "0");
  CHECK(Settled("p").status().phase() == "Succeeded");
}

TEST_CASE_METHOD(ScriptRig, "annotations give an exec's and a port's output") {
  node.Script("app", {.exec = Prints("unused")});
  AddAnnotated("keelson/exec-output: all, keelson/exec-exit-code.d: '4', keelson/port-25: hello",
               "containers: [{name: c, image: app}, {name: d, image: app}]");
  ScriptCaller caller;
  CHECK(Ok(node.Exec(context(), Id(0), {"x"}, caller)) == 0);
  CHECK(Ok(node.Exec(context(), Id(1), {"x"}, caller)) == 4);
  CHECK_OK(Connect(25, caller));
  CHECK(caller.output == "allallhello");
}

TEST_CASE_METHOD(ScriptRig, "a bad annotation is named, and holds up only its pod") {
  const std::string bad = GENERATE(
      "keelson/run-time: soon", "keelson/run-time: -1s", "keelson/exit-code: '256'",
      "keelson/ready: maybe", "keelson/port-0: x", "keelson/redy: 'true'", "keelson/log.absent: x");
  const std::string key = bad.substr(0, bad.find(':'));
  Pod pod = AddAnnotated(bad);
  CHECK(First(pod).state().waiting().reason() == "InvalidAnnotation");
  CHECK_THAT(AwaitEvent("p", "InvalidAnnotation").message(), test::Contains(key));
  AddPod("other");
  AwaitRun("other");
  pod.mutable_metadata()->clear_annotations();
  REQUIRE_OK(pods().Update(context(), pod));
  AwaitRun("p");
}

}  // namespace
}  // namespace keelson::node::rig
