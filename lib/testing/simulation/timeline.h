// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "testing/simulation/narration.h"

namespace keelson::testing::simulation {

// One HTML page, with no script and no link: a column for each lane, and a row for each step.
std::string TimelinePage(const std::string& verdict, const std::string& replay,
                         const std::vector<Line>& lines, const EnvOptions& env);

}  // namespace keelson::testing::simulation
