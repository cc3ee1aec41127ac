// SPDX-License-Identifier: Apache-2.0
#include "node/backoff.h"

#include <algorithm>

namespace keelson::node {

absl::Duration NextPause(absl::Duration last) {
  return std::clamp(last * 2, absl::Seconds(10), absl::Minutes(5));
}

absl::Duration RestartPause(bool first, absl::Duration last, absl::Duration ran) {
  return first || ran >= absl::Minutes(10) ? absl::ZeroDuration() : NextPause(last);
}

}  // namespace keelson::node
