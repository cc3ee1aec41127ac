// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "keelson/base/value.h"
#include "keelson/runtime/diff.h"
#include "keelson/testing/env.h"
#include "testing/simulation/story.h"

namespace keelson::testing::simulation {

// A stored object as it may be shown: without what every write changes, and without a Secret's
// data. Null for none.
Value Shown(const RecordPtr& record, const EnvOptions& env);

// A write's step, read.
struct Written {
  Written(const Step& step, const EnvOptions& env);

  Value before;
  Value after;
  std::string key;     // "default/a".
  std::string object;  // "ConfigMap default/a".
  // Empty for a creation or a deletion.
  std::vector<Difference> changes;
};

// The first few, on one line.
std::string Summary(const std::vector<Difference>& changes);

}  // namespace keelson::testing::simulation
