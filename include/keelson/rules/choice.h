// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>

#include "keelson/rules/field.h"

namespace keelson::rules {

int CountSet(std::initializer_list<bool> flags);

// Forbids each named member of `field` whose flag is set.
void ForbidSet(const Field& field, std::string_view detail,
               std::initializer_list<std::pair<std::string_view, bool>> members);

// Members of which exactly one must be set. The first is validated, and the others are Forbidden.
class Choice {
 public:
  // `noun` says what the members are: "volume type". Both must outlive the choice.
  Choice(const Field& field, std::string_view noun) : field_(field), noun_(noun) {}

  // Whether this member is the one.
  bool Take(bool set, std::string_view name) { return set && TakeSet(name); }

  // Calls `rule(value, field)` if this member is the one.
  template <typename T, typename Rule>
  void Option(bool set, std::string_view name, const T& value, const Rule& rule) {
    if (Take(set, name)) rule(value, field_ / name);
  }

  // After the last member.
  void Require() const;

 private:
  bool TakeSet(std::string_view name);

  const Field& field_;
  std::string_view noun_;
  bool taken_ = false;
};

}  // namespace keelson::rules
