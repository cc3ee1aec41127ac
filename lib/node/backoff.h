// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/time/time.h"
#include "keelson/base/backoff.h"

namespace keelson::node {

// Between the restarts of a container, and between the pulls of an image.
inline constexpr Backoff kSlowBackoff{absl::Seconds(10), absl::Minutes(5)};
// After any other failure.
inline constexpr Backoff kQuickBackoff{absl::Seconds(1), absl::Seconds(30)};

// How long after its exit a container is started again, given the pause before the run that has
// just ended, which lasted `ran`. The first restart is at once, as is one after a run of 10
// minutes.
absl::Duration RestartPause(bool first, absl::Duration last, absl::Duration ran);

}  // namespace keelson::node
