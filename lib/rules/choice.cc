// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/choice.h"

#include <algorithm>

#include "base/strings.h"

namespace keelson::rules {

int CountSet(std::initializer_list<bool> flags) {
  return static_cast<int>(std::count(flags.begin(), flags.end(), true));
}

void ForbidSet(const Field& field, std::string_view detail,
               std::initializer_list<std::pair<std::string_view, bool>> members) {
  for (const auto& [name, set] : members) {
    if (set) (field / name).Forbidden(detail);
  }
}

bool Choice::TakeSet(std::string_view name) {
  if (taken_) (field_ / name).Forbidden(Cat("may not specify more than 1 ", noun_));
  return !std::exchange(taken_, true);
}

void Choice::Require() const {
  if (!taken_) field_.Required(Cat("must specify a ", noun_));
}

}  // namespace keelson::rules
