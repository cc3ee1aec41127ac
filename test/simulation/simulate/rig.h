// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <utility>

#include "simulation/gallery/exhibit.h"
#include "support/check.h"

namespace gallery {

using test::Contains;
using testing::Scenario;
using testing::SimulationOptions;

inline absl::Status SimulateApps(SimulationOptions options, Scenario scenario) {
  options.env.resources = {Resource<App>()};
  return testing::Simulate(std::move(options), std::move(scenario));
}

// One run, with no fault.
inline absl::Status RunOnce(Scenario scenario, testing::SettleOptions settle = {}) {
  return SimulateApps({.faults = Faults::None(), .settle = settle, .replay = "1"},
                      std::move(scenario));
}

inline std::string TextOf(const absl::Status& status) { return std::string(status.message()); }

// An operator, one App, and a Settle.
inline Scenario Serving(Reconciler reconcile) {
  return [kept = std::move(reconcile)](Simulation& sim) {
    StartOperator(sim, kept);
    CreateApp(sim);
    return sim.Settle();
  };
}

}  // namespace gallery
