// SPDX-License-Identifier: Apache-2.0
//
// Logs, commands, ports and probes on containerd. Run under test/node_cri/lab.
#include <filesystem>
#include <mutex>
#include <thread>
#include <utility>

#include "keelson/http/duplex.h"
#include "node_cri/containerd.h"

namespace keelson::node {
namespace {

// A caller whose input, and whose terminal's size, are known from the start.
struct KnownCaller final : ProcessStreams, http::Duplex {
  explicit KnownCaller(Opened which, std::string all = "") : open(which), input(std::move(all)) {}

  Opened opened() const override { return open; }
  absl::StatusOr<bool> Read(const Context& ctx, std::string& into) override {
    if (input.empty() && stays) return ctx.Sleep(absl::InfiniteDuration());
    into += input;
    return !std::exchange(input, {}).empty();
  }
  absl::Status Write(const Context& /*ctx*/, std::string_view bytes) override {
    Queue(bytes);
    return out.size() > (8 << 20) ? absl::UnavailableError("gone") : absl::OkStatus();
  }
  absl::Status WriteError(const Context& /*ctx*/, std::string_view bytes) override {
    err += bytes;
    return absl::OkStatus();
  }
  absl::StatusOr<std::optional<TerminalSize>> NextSize(const Context& /*ctx*/) override {
    return std::exchange(size, std::nullopt);
  }
  void Queue(std::string_view bytes) override { out += bytes; }
  absl::Status Flush(const Context& /*ctx*/) override { return absl::OkStatus(); }

  Opened open;
  std::string input;
  bool stays = false;  // The input has no end.
  std::optional<TerminalSize> size = TerminalSize{101, 33};
  std::string out;
  std::string err;
};

struct Streaming : lab::Containerd {
  std::string Run(const std::string& script) {
    Start(script);
    return Latest().id;
  }

  absl::StatusOr<std::string> Log(const std::string& id, const LogQuery& query = {}) const {
    std::string all;
    absl::Status read = runtime->ReadLog(ctx, id, query, [&](absl::Time, std::string_view text) {
      all += text;
      return absl::OkStatus();
    });
    if (!read.ok()) return read;
    return all;
  }

  std::vector<std::string> LogFiles() const {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(temp / "logs")) {
      CHECK(entry.status().permissions() == std::filesystem::perms(0600));
      names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
  }
};

TEST_CASE_METHOD(Streaming, "a log has whole lines, however long, and goes with its container") {
  NEED_CONTAINERD();
  const std::string id =
      Run("echo one; sleep 0.2; echo; head -c 40000 /dev/zero | tr '\\0' x; echo; echo last");
  Exited();
  const std::string rest = std::string(40000, 'x') + "\nlast\n";
  CHECK((test::Ok(Log(id)) == "one\n\n" + rest));
  CHECK((test::Ok(Log(id, {.tail_lines = 2, .follow = true})) == rest));
  CHECK(test::Ok(Log(id, {.tail_lines = 0})).empty());
  std::vector<absl::Time> times;
  REQUIRE_OK(runtime->ReadLog(ctx, id, {}, [&](absl::Time time, std::string_view) {
    times.push_back(time);
    return absl::OkStatus();
  }));
  CHECK((test::Ok(Log(id, {.tail_lines = 9, .since = times.at(0) + absl::Nanoseconds(1)})) ==
         "\n" + rest));

  CHECK(std::filesystem::status(temp / "logs").permissions() == std::filesystem::perms::owner_all);
  Run("echo to errors >&2");
  CHECK(test::Ok(Log(Exited().id)) == "to errors\n");
  REQUIRE_OK(runtime->RemoveContainer(ctx, id));
  CHECK(absl::IsNotFound(Log(id).status()));
  CHECK(LogFiles() == std::vector<std::string>{"uid-1_main_2.log"});
  REQUIRE_OK(runtime->StopSandbox(ctx, sandbox_ids[0]));
  REQUIRE_OK(runtime->RemoveSandbox(ctx, sandbox_ids[0]));
  CHECK(LogFiles().empty());
}

TEST_CASE_METHOD(Streaming, "a log is followed through its rotations, until the container exits") {
  NEED_CONTAINERD();
  const std::string id =
      Run("for i in 0 1 2; do seq $((i * 10000 + 1)) $((i * 10000 + 3000)); until [ -e /shared/$i "
          "]; do sleep 0.02; done; done; echo end");
  std::mutex mutex;
  std::string followed;
  absl::Status ending;
  std::jthread follower([&] {
    ending = runtime->ReadLog(ctx, id, {.follow = true}, [&](absl::Time, std::string_view text) {
      const std::lock_guard lock(mutex);
      followed += text;
      return absl::OkStatus();
    });
  });
  std::string round;
  std::string all;
  for (int i = 0; i < 3; ++i) {
    round.clear();
    for (int line = 1; line <= 3000; ++line) round += std::to_string(10000 * i + line) + "\n";
    all += round;
    Await([&] {
      const std::lock_guard lock(mutex);
      return followed.size() >= all.size();
    });
    REQUIRE_OK(runtime->ListPods(ctx));
    std::ofstream(temp / std::to_string(i)).close();
  }
  follower.join();
  CHECK_OK(ending);
  CHECK((followed == all + "end\n"));
  CHECK(LogFiles() == std::vector<std::string>{"uid-1_main_1.log", "uid-1_main_1.log.1"});
  CHECK((test::Ok(Log(id)) == round + "end\n"));
  CHECK(test::Ok(Log(id, {.tail_lines = 2})) == "23000\nend\n");
}

TEST_CASE_METHOD(Streaming,
                 "a command in a container has its streams, its terminal and its exit code") {
  NEED_CONTAINERD();
  const std::string id = Run("sleep inf");
  const std::string input(2 << 20, 'x');
  KnownCaller piped({true, true, true}, input);
  CHECK(test::Ok(runtime->Exec(ctx, id, {"sh", "-c", "cat; echo done >&2; exit 3"}, piped)) == 3);
  CHECK((piped.out == input));
  CHECK(piped.err == "done\n");

  KnownCaller terminal({.output = true, .terminal = true});
  const char* const sized =
      "until [ \"$(stty size 2>&1)\" = '33 101' ]; do sleep 0.02; done; echo sized";
  CHECK(test::Ok(runtime->Exec(ctx, id, {"sh", "-c", sized}, terminal)) == 0);
  CHECK(terminal.out == "sized\r\n");

  KnownCaller plain({.output = true});
  CHECK_THAT(test::MessageOf(runtime->Exec(ctx, id, {"absent"}, plain)),
             test::Contains("executable file not found"));
  CHECK(absl::IsNotFound(runtime->Exec(ctx, "absent", {"true"}, plain).status()));
  CHECK(absl::IsDeadlineExceeded(
      runtime->Exec(ctx.WithTimeout(absl::Milliseconds(300)), id, {"sleep", "inf"}, plain)
          .status()));
  CHECK_FALSE(runtime->Exec(ctx, id, {"yes"}, plain).ok());  // The caller hangs up.
}

TEST_CASE_METHOD(Streaming, "a container that keeps its input open can be attached to") {
  NEED_CONTAINERD();
  container.input = container.input_once = true;
  KnownCaller caller({true, true, true}, "typed\n");
  REQUIRE_OK(runtime->Attach(ctx, Run("tr a-z A-Z"), caller));
  CHECK(caller.out == "TYPED\n");
  CHECK(Exited().exit_code == 0);
}

TEST_CASE_METHOD(Streaming,
                 "a sandbox's port is reached until its server closes, or else says why not") {
  NEED_CONTAINERD();
  const std::string id = Run("nc -ll -p 7 -e head -c 3");
  const Probe listens{.timeout = absl::Seconds(60),
                      .command = {"sh", "-c", "netstat -ltn | grep -q :7"}};
  Await([&] { return test::Ok(runtime->RunProbe(ctx, id, listens)).passed; });
  KnownCaller caller({}, "123");
  caller.stays = true;
  REQUIRE_OK(runtime->ForwardPort(ctx, sandbox_ids[0], 7, caller));
  CHECK(caller.out == "123");
  const absl::Status refused = runtime->ForwardPort(ctx, sandbox_ids[0], 8, caller);
  CHECK(absl::IsUnavailable(refused));
  CHECK_THAT(test::MessageOf(refused), test::Contains("connection refused"));
}

TEST_CASE_METHOD(Streaming, "a probe's command fails by its exit code or by taking too long") {
  NEED_CONTAINERD();
  CHECK(test::Ok(runtime->Info(ctx)).probes);
  const std::string id = Run("sleep inf");
  const ProbeResult failed = test::Ok(runtime->RunProbe(
      ctx, id, {.timeout = absl::Seconds(60), .command = {"sh", "-c", "echo not yet; exit 1"}}));
  CHECK_FALSE(failed.passed);
  CHECK(failed.output == "not yet\n");
  const ProbeResult slow = test::Ok(runtime->RunProbe(ctx, id, {.command = {"sleep", "inf"}}));
  CHECK_FALSE(slow.passed);
  CHECK_THAT(slow.output, test::Contains("timed out after 1s"));
  CHECK(absl::IsNotFound(runtime->RunProbe(ctx, "absent", {.command = {"true"}}).status()));
}

}  // namespace
}  // namespace keelson::node
