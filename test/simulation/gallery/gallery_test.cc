// SPDX-License-Identifier: Apache-2.0
//
// KEELSON_SIM_RUNS=10000 runs the twins in full.
#include "simulation/gallery/exhibit.h"
#include "support/check.h"

namespace gallery {
namespace {

std::vector<Exhibit> Gallery() {
  std::vector<Exhibit> all;
  for (const auto room : {Crashes, StaleReads, UnobservedStates, FailedWrites, TwoLeaders}) {
    for (Exhibit& exhibit : room()) all.push_back(std::move(exhibit));
  }
  return all;
}

absl::Status Visit(const Exhibit& exhibit, bool mended, testing::SimulationOptions options = {}) {
  options.env.resources = {Resource<App>()};
  return testing::Simulate(std::move(options),
                           [&](Simulation& sim) { return exhibit.scenario(sim, mended); });
}

TEST_CASE("each faulty controller is found with default options", "[faulty]") {
  for (const Exhibit& exhibit : Gallery()) {
    const absl::Status outcome = Visit(exhibit, /*mended=*/false);
    INFO(exhibit.name << ": " << outcome.message());
    CHECK(absl::IsAborted(outcome));
  }
}

TEST_CASE("each is found by its own sort of fault alone, and not with that turned off",
          "[faulty]") {
  for (const Exhibit& exhibit : Gallery()) {
    if (exhibit.needs == nullptr) continue;
    Faults only = Faults::None();
    only.*exhibit.needs = true;
    const absl::Status outcome = Visit(exhibit, /*mended=*/false, {.faults = only});
    INFO(exhibit.name << ": " << outcome.message());
    CHECK(absl::IsAborted(outcome));
    // The order of events alone can make a cache stale.
    if (exhibit.needs == &Faults::lagging_caches) continue;
    CHECK_OK(Visit(exhibit, /*mended=*/false, {.runs = 5, .faults = Faults::None()}));
  }
}

TEST_CASE("each mended twin passes", "[twins]") {
  for (const Exhibit& exhibit : Gallery()) {
    INFO(exhibit.name);
    CHECK_OK(Visit(exhibit, /*mended=*/true, {.runs = 100}));
  }
}

}  // namespace
}  // namespace gallery
