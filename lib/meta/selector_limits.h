// SPDX-License-Identifier: Apache-2.0
//
// The limits on a selector's text. A list tries each requirement on each object.
#pragma once

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {

inline constexpr std::size_t kMaxSelectorRequirements = 256;
// In all the `in` and `notin` sets together.
inline constexpr std::size_t kMaxSelectorValues = 10'000;

inline absl::Status TooManyRequirementsError(std::string_view of) {
  return BadRequestError(
      Cat("the ", of, " selector has more than ", kMaxSelectorRequirements, " requirements"));
}

}  // namespace keelson
