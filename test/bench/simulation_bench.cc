// SPDX-License-Identifier: Apache-2.0
//
// Runs a second of the widget example's simulation, on one core and on all.
//
//   keelson-simulation-bench [RUNS]
#include <cstdio>
#include <ctime>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "widget_scenario.h"

namespace {

using namespace keelson;
using example::Widget;

absl::Status OneWidget(testing::Simulation& sim) {
  sim.Start("widgets",
            [](Manager& manager) { manager.Add(example::WidgetController(manager.client())); });
  sim.env().Create<Widget>("{metadata: {name: a}, spec: {size: 3}}");
  KEELSON_RETURN_IF_ERROR(sim.Settle());
  KEELSON_ASSIGN_OR_RETURN(
      const Widget widget,
      Api<Widget>(sim.env().client(), "default").Get(sim.env().context(), "a"));
  return widget.status().size() == 3 ? absl::OkStatus() : absl::InternalError("the size is wrong");
}

bool Measure(const char* name, const testing::Scenario& scenario, int runs) {
  for (const int jobs : {1, static_cast<int>(std::thread::hardware_concurrency())}) {
    const absl::Time start = absl::Now();
    const std::clock_t computed = std::clock();
    const absl::Status outcome = testing::Simulate(
        {.env = {.resources = {Resource<Widget>()}}, .runs = runs, .jobs = jobs}, scenario);
    if (!outcome.ok()) {
      std::fprintf(stderr, "%s\n", outcome.ToString().c_str());
      return false;
    }
    const double seconds = absl::ToDoubleSeconds(absl::Now() - start);
    std::printf("%s, %d at once: %.0f runs a second, with %.2f cores busy\n", name, jobs,
                runs / seconds,
                static_cast<double>(std::clock() - computed) / CLOCKS_PER_SEC / seconds);
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  int runs = 1000;
  if (argc > 2 || (argc == 2 && !absl::SimpleAtoi(argv[1], &runs))) {
    std::fputs("usage: keelson-simulation-bench [RUNS]\n", stderr);
    return 2;
  }
  const bool passed = Measure("a widget is created", OneWidget, runs) &&
                      Measure("a widget's whole life", example::WidgetScenario, runs);
  return passed ? 0 : 1;
}
