// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "testing/simulation/run.h"

namespace keelson::testing::simulation {

// What Simulate returns for that run. Writes its timeline, if the options ask for one.
absl::Status Report(const Outcome& outcome, const SimulationOptions& options);

// Nothing if two runs of one recipe went the same way.
std::optional<Failure> Divergence(const Outcome& first, const Outcome& second,
                                  const EnvOptions& env);

RunTrace TraceOf(const Outcome& outcome, const EnvOptions& env);

}  // namespace keelson::testing::simulation
