// SPDX-License-Identifier: Apache-2.0
#include "node/backoff.h"

namespace keelson::node {

absl::Duration RestartPause(bool first, absl::Duration last, absl::Duration ran) {
  if (first || ran >= 2 * kSlowBackoff.max) return absl::ZeroDuration();
  return kSlowBackoff.After(last);
}

}  // namespace keelson::node
