// SPDX-License-Identifier: Apache-2.0
//
// Runs a second of the widget example's simulation, on one core and on all.
//
//   keelson-simulation-bench [RUNS]
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "absl/time/clock.h"
#include "widget_scenario.h"

int main(int argc, char** argv) {
  const int runs = argc > 1 ? std::atoi(argv[1]) : 2000;
  for (const int jobs : {1, static_cast<int>(std::thread::hardware_concurrency())}) {
    const absl::Time start = absl::Now();
    const absl::Status outcome = keelson::testing::Simulate(
        {.env = {.resources = {keelson::Resource<example::Widget>()}}, .runs = runs, .jobs = jobs},
        example::WidgetScenario);
    if (!outcome.ok()) {
      std::fprintf(stderr, "%s\n", outcome.ToString().c_str());
      return 1;
    }
    std::printf("%d runs, %d at once: %.0f a second\n", runs, jobs,
                runs / absl::ToDoubleSeconds(absl::Now() - start));
  }
}
