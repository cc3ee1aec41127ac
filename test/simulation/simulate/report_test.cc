// SPDX-License-Identifier: Apache-2.0
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "simulation/simulate/rig.h"
#include "support/temp_dir.h"

namespace gallery {
namespace {

// Fails if anything comes between its two writes.
absl::Status TwoWrites(Simulation& sim) {
  StartOperator(sim, [](const Context& ctx, const Tools& tools, const App& app) {
    if (app.status().note() == "installed") return absl::OkStatus();
    KEELSON_RETURN_IF_ERROR(tools.Note(ctx, app, "installed"));
    return tools.Ensure(ctx, app, "config");
  });
  CreateApp(sim);
  return SettlesWithMaps(sim, 1);
}

std::string ReplayIn(const absl::Status& failure) {
  const std::string text = TextOf(failure);
  return text.substr(text.rfind('=') + 1);
}

TEST_CASE("a failure is shrunk, tells its steps, and is the same with any jobs and when replayed") {
  Faults crashes = Faults::None();
  crashes.crashes = crashes.lagging_caches = true;
  const absl::Status found = SimulateApps({.faults = crashes}, TwoWrites);
  CHECK(absl::IsAborted(found));
  const std::string text = TextOf(found);
  CHECK_THAT(text,
             Contains(", with 1 fault: the scenario failed: there are 0 ConfigMaps, and not 1"));
  std::size_t at = 0;
  for (const char* step : {"creates App default/a v", "reconciles App default/a v",
                           "updates App default/a v", R"({"note":"installed"})", "FAULT: crashes",
                           "operator#2", "finds all settled", "KEELSON_SIM_REPLAY="}) {
    INFO(step << " in\n" << text);
    at = text.find(step, at);
    REQUIRE(at != std::string::npos);
  }

  CHECK(TextOf(SimulateApps({.faults = crashes, .jobs = 3}, TwoWrites)) == text);
  int calls = 0;
  const auto counted = [&](Simulation& sim) { return ++calls, TwoWrites(sim); };
  CHECK(TextOf(SimulateApps({.replay = ReplayIn(found)}, counted)) == text);
  CHECK(calls == 1);
}

TEST_CASE("a stale read says which version the server had") {
  const absl::Status outcome = SimulateApps({.replay = "1,lag:0:App:1"}, [](Simulation& sim) {
    CreateApp(sim);
    StartOperator(sim, [](const Context& ctx, const Tools& tools, const App& app) {
      KEELSON_RETURN_IF_ERROR(tools.Note(ctx, app, "seen"));
      return tools.Ensure(ctx, app, "config");
    });
    KEELSON_RETURN_IF_ERROR(sim.Settle());
    return absl::InternalError("look");
  });
  CHECK_THAT(TextOf(outcome), Contains("FAULT: its watch of App lags for "));
  CHECK_THAT(TextOf(outcome), Contains(" (stale: the server has v"));
}

TEST_CASE("a seed decides uids, names and choices") {
  const auto draw = [](const char* seed) {
    std::string drawn;
    CHECK_OK(SimulateApps({.replay = seed}, [&](Simulation& sim) {
      const ObjectMeta made = sim.env().Create<App>("metadata: {generateName: a-}").metadata();
      drawn = made.name() + made.uid() + std::to_string(sim.Choose(1000));
      return absl::OkStatus();
    }));
    return drawn;
  };
  CHECK(draw("5") == draw(" 5\r\n"));
  CHECK(draw("5") != draw("6"));
}

TEST_CASE("in the story and the timeline, objects' text stays text, and a Secret's stays out") {
  const test::TempDir folder;
  const std::string path = folder / "run.html";
  const absl::Status outcome = SimulateApps({.runs = 1, .timeline = path}, [](Simulation& sim) {
    sim.Start("<i>", nullptr);
    sim.env().Apply(R"(
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {x: "</pre><script>alert(1)</script>"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2}}
---
{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter3}})");
    KEELSON_RETURN_IF_ERROR(sim.Call("ring\n\x1b[2J", [] { return absl::OkStatus(); }));
    return absl::InternalError("<b>bad</b>");
  });
  const std::string page = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  CHECK_THAT(page, Contains("&lt;/pre&gt;&lt;script&gt;alert(1)"));
  CHECK_THAT(page, Contains("&lt;b&gt;bad") && Contains("<th>&lt;i&gt;</th>") &&
                       Contains("password: (hidden)"));
  CHECK_THAT(page, !Contains("<script") && !Contains("hunter") && !Contains("aHVudGVy"));
  CHECK_THAT(TextOf(outcome), Contains(R"(calls `ring\n\x1b[2J`)") && !Contains("aHVudGVy"));
}

TEST_CASE("a timeline that cannot be written does not hide the failure") {
  const absl::Status outcome =
      SimulateApps({.runs = 1, .timeline = "/no/such/folder/run.html"},
                   [](Simulation&) { return absl::InternalError("mine"); });
  CHECK_THAT(TextOf(outcome),
             Contains("mine") && Contains("cannot write the timeline to \"/no/such/"));
}

TEST_CASE("wrong options are refused by name") {
  const auto refusal = [](SimulationOptions options) {
    const absl::Status outcome =
        testing::Simulate(std::move(options), [](Simulation&) { return absl::OkStatus(); });
    return absl::IsInvalidArgument(outcome) ? TextOf(outcome) : "accepted";
  };
  CHECK_THAT(refusal({.runs = 0}), Contains("at least one run"));
  CHECK_THAT(refusal({.jobs = -1}), Contains("`jobs`"));
  CHECK_THAT(refusal({.settle = {.quiet = absl::Hours(1)}}), Contains("quiet <= horizon"));
  CHECK_THAT(refusal({.replay = "seven"}), Contains("\"seven\" is no seed"));
  CHECK_THAT(refusal({.replay = "7,flood:0:x:1"}), Contains("\"flood:0:x:1\" is no fault"));
  setenv("KEELSON_SIM_SEED", "next", /*replace=*/1);  // NOLINT(concurrency-mt-unsafe)
  CHECK_THAT(refusal({}), Contains("KEELSON_SIM_SEED is \"next\""));
  unsetenv("KEELSON_SIM_SEED");  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace gallery
