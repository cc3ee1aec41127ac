// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>

#include "absl/time/time.h"

namespace keelson {

// The pause from the end of work that failed to its retry. It doubles with each failure in a row.
struct Backoff {
  absl::Duration first = absl::Milliseconds(5);
  absl::Duration max = absl::Minutes(5);

  // The pause that follows one of `last`, which is zero at first.
  absl::Duration After(absl::Duration last) const {
    return std::min(std::max(2 * last, first), max);
  }
};

}  // namespace keelson
