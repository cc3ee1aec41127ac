// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "base/strings.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// For a list of `count` addresses or blocks, of which so many parse as each family.
inline void ValidateOnePerFamily(int count, int v4, int v6, const Field& field,
                                 std::string_view noun = "IP") {
  if (count < 2 || (count == 2 && v4 == 1 && v6 == 1)) return;
  field.Invalid(Value(), Cat("may specify no more than one ", noun, " for each IP family"));
  if (v4 + v6 == count) return;
  field.errors().Add({FieldError::Type::kInternal, field.path().ToString(),
                      "the family of a malformed item is unknown"});
}

}  // namespace keelson::resources
