// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/time/time.h"

namespace keelson {

// The ends of the years 0 to 9999 in Unix time. RFC 3339 and X.509 can write no others.
inline constexpr std::int64_t kFirstRfc3339Second = -62'167'219'200;
inline constexpr std::int64_t kLastRfc3339Second = 253'402'300'799;

// The nearest time in those years.
inline absl::Time ClampToRfc3339(absl::Time time) {
  return std::clamp(time, absl::FromUnixSeconds(kFirstRfc3339Second),
                    absl::FromUnixSeconds(kLastRfc3339Second) + absl::Microseconds(999'999));
}

}  // namespace keelson
