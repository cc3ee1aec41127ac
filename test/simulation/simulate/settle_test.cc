// SPDX-License-Identifier: Apache-2.0
#include "keelson/api/apps/v1/types.pb.h"
#include "simulation/simulate/rig.h"

namespace gallery {
namespace {

constexpr testing::SettleOptions kFewWrites{.max_writes = 40};

absl::Status SetColour(const Context& ctx, const Tools& tools, const std::string& colour) {
  const Value patch = Value::Map{{"data", Value::Map{{"colour", colour}}}};
  return tools.maps.Patch(ctx, "shared", PatchType::kMerge, patch).status();
}

TEST_CASE("time is virtual, and jumps when all wait") {
  absl::Duration slept;
  absl::Duration steady;
  REQUIRE_OK(RunOnce([&](Simulation& sim) {
    const absl::Time start = sim.env().clock()->Now();
    const Context::TimePoint before = Context::Now();
    KEELSON_RETURN_IF_ERROR(sim.env().context().Sleep(absl::Hours(2)));
    sim.env().Advance(absl::Minutes(1));
    slept = SystemClock()->Now() - start;
    steady = absl::FromChrono(Context::Now() - before);
    return absl::OkStatus();
  }));
  CHECK(slept == absl::Minutes(121));
  CHECK(steady == slept);
}

TEST_CASE("a check runs after every write, also the second of one request, and by whoever") {
  std::vector<std::size_t> counts;
  REQUIRE_OK(RunOnce([&](Simulation& sim) {
    StartOperator(sim, [](const Context& ctx, const Tools& tools, const App& app) {
      KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "one"));
      return tools.Ensure(ctx, app, "two");
    });
    sim.Always("count", [&] {
      if (const std::size_t now = All<ConfigMap>(sim).size();
          counts.empty() || counts.back() != now) {
        counts.push_back(now);
      }
      return absl::OkStatus();
    });
    CreateApp(sim);
    KEELSON_RETURN_IF_ERROR(sim.Settle());
    KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
    KEELSON_RETURN_IF_ERROR(sim.Settle());
    sim.env().Create<ConfigMap>("metadata: {name: one}");
    sim.env().Create<ConfigMap>("metadata: {name: two}");
    return Api<ConfigMap>(sim.env().client(), "default").DeleteCollection(sim.env().context());
  }));
  CHECK(counts == std::vector<std::size_t>{0, 1, 2, 1, 0, 1, 2, 1, 0});
}

TEST_CASE("a broken check fails the run, though the scenario takes no notice") {
  const absl::Status outcome = RunOnce([](Simulation& sim) {
    sim.Always("no apps", [&] { return Expect(0, All<App>(sim).size(), "apps"); });
    CreateApp(sim);
    sim.Settle().IgnoreError();
    return absl::OkStatus();
  });
  CHECK(absl::IsAborted(outcome));
  CHECK_THAT(TextOf(outcome),
             Contains("the check \"no apps\" failed: there are 1 apps, and not 0"));
}

TEST_CASE("a controller that never settles is named, with what it keeps doing") {
  const auto counting = [](const Context& ctx, const Tools& tools, const App& app) {
    return tools.Note(ctx, app, app.metadata().resource_version());
  };
  CHECK_THAT(TextOf(RunOnce(Serving(counting), kFewWrites)),
             Contains("never settles: after 40 writes, operator/apps still updates App default/a"));

  const auto failing = [](const Context&, const Tools&, const App&) {
    return absl::InternalError("no luck");
  };
  CHECK_THAT(TextOf(RunOnce(Serving(failing))),
             Contains("never settles: after 1h, operator/apps still fails: no luck"));

  const auto stuck = [](const Context& ctx, const Tools& tools, const App&) {
    return tools.cached_maps.WaitFor(ctx, "99999");
  };
  CHECK_THAT(TextOf(RunOnce(Serving(stuck))),
             Contains("operator/apps has not returned from its reconcile of default/a"));

  const auto spinning = [](Simulation& sim) {
    sim.Start("operator", [](Manager& manager) {
      manager.Add(Controller<App>("apps", {}, [](const Context&, const App&) -> Result {
        return Next::After(absl::ZeroDuration());
      }));
    });
    CreateApp(sim);
    return sim.env().AwaitGone<App>({"default", "a"});
  };
  CHECK_THAT(TextOf(RunOnce(spinning, kFewWrites)),
             Contains("after 400 reconciles, operator/apps still reconciles default/a"));
}

TEST_CASE("two that fight over a field are named, whether they do so at once or by their timers") {
  const bool by_timer = GENERATE(false, true);
  const auto scenario = [&](Simulation& sim) {
    sim.env().Create<ConfigMap>("metadata: {name: shared}");
    for (const auto& [colour, minutes] : {std::pair("red", 2), std::pair("blue", 3)}) {
      sim.Start(colour, [=, own = std::string(colour),
                         period = absl::Minutes(minutes)](Manager& manager) {
        const auto paint = [own, tools = Tools(manager)](const Context& ctx, const App&) -> Result {
          KEELSON_RETURN_IF_ERROR(SetColour(ctx, tools, own));
          return Next::OnChange();
        };
        Controller<App> painter("paint", {.resync = period}, paint);
        if (!by_timer) painter.References<ConfigMap>([](const App&) { return "shared"; });
        manager.Add(painter);
      });
    }
    CreateApp(sim);
    return sim.Settle();
  };
  CHECK_THAT(
      TextOf(RunOnce(scenario, kFewWrites)),
      Contains("blue/paint and red/paint fight over data.colour of ConfigMap default/shared"));
}

TEST_CASE("a deletion that never ends fails the run, unless that is allowed") {
  const auto scenario = [](Simulation& sim) {
    sim.env().Create<App>("metadata: {name: a, finalizers: [example.com/forgotten]}");
    KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
    return sim.Settle();
  };
  CHECK_THAT(TextOf(RunOnce(scenario)),
             Contains("the deletion of App default/a never ends; it still "
                      "has the finalizers example.com/forgotten"));
  CHECK_OK(RunOnce(scenario, {.deletions_must_end = false}));
}

TEST_CASE("a deletion has its full time after the last fault") {
  const auto release_late = [](const Client& client, const Context& ctx) -> absl::Status {
    const Api<App> apps(client, "default");
    while (ctx.Sleep(absl::Seconds(60)).ok()) {
      apps.Modify(ctx, "a",
                  [](App& app) {
                    app.mutable_metadata()->clear_finalizers();
                    return absl::OkStatus();
                  })
          .IgnoreError();
    }
    return absl::OkStatus();
  };
  const auto scenario = [&](Simulation& sim) {
    sim.Start("operator", [&](Manager& manager) {
      manager.Add("releases", std::bind_front(release_late, manager.client()));
    });
    sim.env().Create<App>("metadata: {name: a, finalizers: [example.com/slow]}");
    KEELSON_RETURN_IF_ERROR(DeleteApp(sim));
    return sim.Settle();
  };
  CHECK_OK(SimulateApps({.settle = {.horizon = absl::Seconds(100)},
                         .replay = "1,crash-before:0:get.apps:1,crash-before:0:get.apps:2"},
                        scenario));
}

TEST_CASE("Settle waits for a requeue behind another object's polling, and not for a far one") {
  const auto done_after = [](absl::Duration delay) {
    return RunOnce([delay](Simulation& sim) {
      const absl::Time due = sim.env().clock()->Now() + delay;
      sim.Start("operator", [due](Manager& manager) {
        const auto wait = [due, tools = Tools(manager)](const Context& ctx,
                                                        const App& app) -> Result {
          if (app.metadata().name() == "poller") return Next::After(absl::Seconds(10));
          const absl::Duration left = due - tools.client.options().clock->Now();
          if (left > absl::ZeroDuration()) return Next::After(left);
          KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, "done"));
          return Next::OnChange();
        };
        manager.Add(Controller<App>("apps", {}, wait));
      });
      CreateApp(sim);
      CreateApp(sim, 1, "poller");
      return SettlesWithMaps(sim, 1);
    });
  };
  CHECK_OK(done_after(absl::Minutes(10)));
  CHECK_THAT(TextOf(done_after(absl::Minutes(20))), Contains("there are 0 ConfigMaps"));
}

TEST_CASE("a loop that only time would end does not stop the clock") {
  CHECK_OK(RunOnce([](Simulation& sim) {
    const absl::Time end = sim.env().clock()->Now() + absl::Milliseconds(100);
    StartOperator(sim, [end](const Context& ctx, const Tools& tools, const App& app) {
      if (tools.client.options().clock->Now() >= end) return absl::OkStatus();
      return tools.Note(ctx, app, app.metadata().resource_version());
    });
    CreateApp(sim);
    return sim.Settle();
  }));
}

TEST_CASE("a program that stops with an error is started again, but not for ever") {
  const auto stopping = [](int times) {
    return RunOnce([times](Simulation& sim) {
      sim.Start("flaky", [left = std::make_shared<int>(times)](Manager& manager) {
        manager.Add("check", [left](const Context&) {
          return (*left)-- > 0 ? absl::InternalError("no licence") : absl::OkStatus();
        });
      });
      return sim.Settle();
    });
  };
  CHECK_OK(stopping(3));
  CHECK_THAT(TextOf(stopping(99)),
             Contains("the program \"flaky\" keeps stopping: check: no licence"));
}

TEST_CASE("no fault hits the test's own requests, not even through a program's webhook") {
  int faults = 0;
  const auto count = [&](const testing::RunTrace& run) { faults += run.faults; };
  CHECK_OK(SimulateApps({.runs = 6, .on_run = count}, [](Simulation& sim) {
    sim.Start("operator", [](Manager& manager) {
      const auto validate = [maps = manager.GetCache<ConfigMap>()](const App&,
                                                                   FieldErrors& errors) {
        if (!maps.synced()) errors.Required("spec.cache");
      };
      manager.Add(Webhook<App>{.defaults = [](App& app) { app.mutable_spec()->set_size(7); },
                               .validate = validate});
      manager.Add(
          AppController(manager, [](const Context& ctx, const Tools& tools, const App& app) {
            return tools.Ensure(ctx, app, app.metadata().name());
          }));
    });
    for (const char* name : {"a", "b", "c", "d"}) {
      KEELSON_RETURN_IF_ERROR(Expect(7, CreateApp(sim, 1, name).spec().size(), "members"));
    }
    return SettlesWithMaps(sim, 4);
  }));
  CHECK(faults > 0);
}

TEST_CASE("a whole cluster runs beside the programs") {
  CHECK_OK(testing::Simulate({.env = {.nodes = 3}, .runs = 1}, [](Simulation& sim) {
    const auto web = sim.env().Create<apps::v1::Deployment>(R"(
metadata: {name: web}
spec:
  replicas: 3
  minReadySeconds: 20
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: web}]}})");
    sim.env().Token({"default", "default"});  // Its key is random, and must not show.
    KEELSON_RETURN_IF_ERROR(sim.env().Settle());
    return Expect(3, All<apps::v1::Deployment>(sim).front().status().available_replicas(), "pods");
  }));
}

}  // namespace
}  // namespace gallery
