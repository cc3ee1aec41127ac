// SPDX-License-Identifier: Apache-2.0
#include "testing/simulation/story.h"

#include <string_view>
#include <utility>

#include "testing/simulation/dice.h"

namespace keelson::testing::simulation {

std::uint64_t Step::Digest() const {
  const std::string_view bytes =
      after != nullptr && kind != "Secret" ? std::string_view(after->value) : std::string_view();
  Dice all = Dice(sort).For(version).For(absl::ToInt64Nanoseconds(time)).For(bytes);
  for (const std::string* part : {&text, &kind, &key, &lane, &worker}) all = all.For(*part);
  return all.state();
}

void Story::Add(Step step) {
  digest = Dice(digest).For(step.Digest()).state();
  steps.push_back(std::move(step));
}

}  // namespace keelson::testing::simulation
