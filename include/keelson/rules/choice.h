// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "keelson/rules/field.h"

namespace keelson::rules {

inline int CountSet(std::initializer_list<bool> flags) {
  return static_cast<int>(std::ranges::count(flags, true));
}

// Forbids each named member of `field` whose flag is set.
inline void ForbidSet(const Field& field, std::string_view detail,
                      std::initializer_list<std::pair<std::string_view, bool>> members) {
  for (const auto& [name, set] : members) {
    if (set) (field / name).Forbidden(detail);
  }
}

// Members of which exactly one must be set. The first is validated, and the others are Forbidden.
class Choice {
 public:
  // `noun` says what the members are: "volume type". Both must outlive the choice.
  Choice(const Field& field, std::string_view noun) : field_(field), noun_(noun) {}

  // Whether this member is the one.
  bool Take(bool set, std::string_view name) {
    if (!set) return false;
    if (taken_) (field_ / name).Forbidden(Cat("may not specify more than 1 ", noun_));
    return !std::exchange(taken_, true);
  }

  template <typename T, typename Rule>
  void Option(bool set, std::string_view name, const T& value, const Rule& rule) {
    if (Take(set, name)) rule(value, field_ / name);
  }

  // After the last member.
  void Require() const {
    if (!taken_) field_.Required(Cat("must specify a ", noun_));
  }

 private:
  const Field& field_;
  std::string_view noun_;
  bool taken_ = false;
};

}  // namespace keelson::rules
