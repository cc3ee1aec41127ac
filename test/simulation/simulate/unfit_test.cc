// SPDX-License-Identifier: Apache-2.0
//
// Code that cannot be simulated, and the ways in for threads and locks.
#include <atomic>
#include <future>
#include <mutex>
#include <thread>

#include "simulation/simulate/rig.h"

namespace gallery {
namespace {

constexpr absl::Duration kShortPatience = absl::Milliseconds(200);

std::string WhyUnfit(const Scenario& scenario, absl::Duration patience = kShortPatience) {
  const absl::Status outcome =
      SimulateApps({.runs = 10, .faults = Faults::None(), .patience = patience}, scenario);
  return absl::IsFailedPrecondition(outcome) ? TextOf(outcome)
                                             : "fit: " + outcome.ToString().substr(0, 9);
}

// Several workers do `work` under one lock.
template <typename Mutex>
Scenario UnderALock(const Reconciler& work) {
  return [work](Simulation& sim) {
    for (const char* name : {"a", "b", "c", "d"}) CreateApp(sim, 1, name);
    sim.Start("operator", [work](Manager& manager) {
      const auto locked = [work, mutex = std::make_shared<Mutex>()](const auto&... arguments) {
        const std::lock_guard lock(*mutex);
        return work(arguments...);
      };
      manager.Add(AppController(manager, locked, /*workers=*/4));
    });
    return sim.Settle();
  };
}

TEST_CASE("a mutex held across a request is named, and a SlowMutex is the way out") {
  const auto write = [](const Context& ctx, const Tools& tools, const App& app) {
    return tools.Ensure(ctx, app, app.metadata().name());
  };
  CHECK_THAT(WhyUnfit(UnderALock<std::mutex>(write)),
             Contains("operator/apps blocks on something of its own") && Contains("SlowMutex"));
  CHECK_OK(SimulateApps({.runs = 3}, UnderALock<SlowMutex>(write)));
}

TEST_CASE("a mutex held across a cache's read is no failure") {
  const auto read = [](const Context&, const Tools& tools, const App&) {
    for (int i = 0; i < 50; ++i) KEELSON_RETURN_IF_ERROR(tools.cached_maps.List().status());
    return absl::OkStatus();
  };
  int fallbacks = 0;
  const Logger logger([&](const LogRecord& record) {
    fallbacks += record.message.starts_with("a lock is held") ? 1 : 0;
  });
  CHECK_OK(SimulateApps({.env = {.logger = logger}, .runs = 3, .patience = absl::Seconds(1)},
                        UnderALock<std::mutex>(read)));
  CHECK(fallbacks == 1);
}

TEST_CASE("code that blocks for good gets a message, and no hang") {
  static auto* const kNever = new std::promise<void>;
  static const auto* const kFuture = new std::shared_future<void>(kNever->get_future());
  CHECK_THAT(WhyUnfit(Serving([](const Context&, const Tools&, const App&) {
               kFuture->wait();
               return absl::OkStatus();
             })),
             Contains("operator/apps blocks on something of its own"));
  CHECK_THAT(WhyUnfit([](Simulation&) {
               kFuture->wait();
               return absl::OkStatus();
             }),
             Contains("test blocks on something of its own"));
}

TEST_CASE("code that spins gets a message") {
  CHECK_THAT(WhyUnfit(Serving([](const Context& ctx, const Tools&, const App&) {
                        while (!ctx.done()) continue;
                        return absl::OkStatus();
                      }),
                      absl::Milliseconds(500)),
             Contains("operator/apps spins"));
}

TEST_CASE("a scenario that waits for what never comes, or a task that never stops, is ended") {
  CHECK_THAT(TextOf(RunOnce([](Simulation& sim) {
               return sim.env().context().Sleep(absl::InfiniteDuration());
             })),
             Contains("the scenario waits for something that never comes"));
  CHECK_THAT(TextOf(RunOnce([](Simulation& sim) {
               sim.Start("deaf", [](Manager& manager) {
                 manager.Add("wait", [](const Context&) {
                   return Context().Sleep(absl::InfiniteDuration());
                 });
               });
               return sim.Settle();
             })),
             Contains("a thread does not stop when its Context ends"));
}

TEST_CASE("a thread of the code's own is named, and a Thread is the way in") {
  CHECK_THAT(WhyUnfit(Serving([](const Context& ctx, const Tools& tools, const App& app) {
                        return std::async(std::launch::async,
                                          [&] { return tools.Ensure(ctx, app, "config"); })
                            .get();
                      }),
                      absl::Seconds(10)),
             Contains("a thread of the code's own made a request"));

  CHECK_THAT(WhyUnfit(
                 [](Simulation& sim) {
                   sim.Start("operator", [](Manager& manager) {
                     const auto poller =
                         std::make_shared<std::jthread>([](const std::stop_token& stop) {
                           Context(stop).Sleep(absl::InfiniteDuration()).IgnoreError();
                         });
                     manager.Add("keep", [poller](const Context&) { return absl::OkStatus(); });
                   });
                   return SettlesWithMaps(sim, 1);
                 },
                 absl::Seconds(10)),
             Contains("has started a thread that the simulation cannot run"));

  CHECK_OK(SimulateApps({.runs = 5}, [](Simulation& sim) {
    StartOperator(sim, [](const Context& ctx, const Tools& tools, const App& app) {
      absl::Status first;
      absl::Status second;
      {
        const Thread one([&](const Context&) { first = tools.Ensure(ctx, app, "one"); });
        const Thread two([&](const Context&) { second = tools.Ensure(ctx, app, "two"); });
      }
      return first.ok() ? second : first;
    });
    CreateApp(sim);
    return SettlesWithMaps(sim, 2);
  }));
}

TEST_CASE("code that is not deterministic is told so, with the first difference") {
  const auto calls = std::make_shared<std::atomic<int>>(0);
  const auto counting = [calls](const Context& ctx, const Tools& tools, const App& app) {
    const YamlArguments arguments = {{"n", std::to_string(++*calls)}};
    KEELSON_ASSIGN_OR_RETURN(const ConfigMap map,
                             ChildOf<ConfigMap>(app, "data: {call: $n}", arguments));
    tools.maps.Create(ctx, map).IgnoreError();
    return absl::OkStatus();
  };
  CHECK_THAT(WhyUnfit(Serving(counting), absl::Seconds(10)),
             Contains("the code is not deterministic") && Contains("data.call \"1\" -> "));

  const auto in_map_order = [](const Context& ctx, const Tools& tools, const App& app) {
    ConfigMap wanted;
    for (int i = 0; i < 8; ++i) (*wanted.mutable_data())["part-" + std::to_string(i)];
    for (const auto& part : wanted.data())
      KEELSON_RETURN_IF_ERROR(tools.Ensure(ctx, app, part.first));
    return absl::OkStatus();
  };
  CHECK_THAT(WhyUnfit(Serving(in_map_order), absl::Seconds(10)),
             Contains("not deterministic") && Contains("protobuf map") &&
                 Contains("creates ConfigMap default/part-"));
}

TEST_CASE("an exception ends only its run, and a Client that outlives one is refused") {
  std::optional<Client> kept;
  const absl::Status outcome = RunOnce([&](Simulation& sim) -> absl::Status {
    kept = sim.env().client();
    sim.env().Listen();
    return absl::OkStatus();
  });
  CHECK_THAT(TextOf(outcome), Contains("threw an exception: a simulation's Env can open no port"));
  CHECK_THAT(test::MessageOf(Api<App>(*kept).List(test::TestContext())),
             Contains("not one of the simulation's"));
  CHECK_THAT(TextOf(testing::Simulate({.env = {.manifests = {"/no/such"}}},
                                      [](Simulation&) { return absl::OkStatus(); })),
             Contains("could not apply"));
}

}  // namespace
}  // namespace gallery
