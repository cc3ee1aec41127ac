// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/time/time.h"

namespace keelson {

// The nearest time in the years 0 to 9999, which are those that RFC 3339 can write.
inline absl::Time ClampToRfc3339(absl::Time time) {
  constexpr std::int64_t kFirstSecond = -62'167'219'200;
  constexpr std::int64_t kLastMicrosecond = 253'402'300'799'999'999;
  return std::clamp(time, absl::FromUnixSeconds(kFirstSecond),
                    absl::FromUnixMicros(kLastMicrosecond));
}

}  // namespace keelson
