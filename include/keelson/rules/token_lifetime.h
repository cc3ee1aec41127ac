// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include "keelson/rules/field.h"

namespace keelson::rules {

// Of a service account token that a pod or a CSI driver asks for.
inline void ValidateTokenLifetime(std::int64_t seconds, const Field& field) {
  if (seconds < 600) field.Invalid(seconds, "may not specify a duration less than 10 minutes");
  if (seconds > std::int64_t{1} << 32) {
    field.Invalid(seconds, "may not specify a duration larger than 2^32 seconds");
  }
}

}  // namespace keelson::rules
