// SPDX-License-Identifier: Apache-2.0
#include "node/backoff.h"

#include <algorithm>

namespace keelson::node {

absl::Duration NextPause(const Backoff& backoff, absl::Duration last) {
  return std::clamp(last * 2, backoff.first, backoff.max);
}

absl::Duration RestartPause(bool first, absl::Duration last, absl::Duration ran) {
  if (first || ran >= 2 * kSlowBackoff.max) return absl::ZeroDuration();
  return NextPause(kSlowBackoff, last);
}

}  // namespace keelson::node
