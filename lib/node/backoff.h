// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/time/time.h"

namespace keelson::node {

// The pause that follows one of `last`: 10 seconds at first, then twice as long, up to 5 minutes.
absl::Duration NextPause(absl::Duration last);

// How long after its exit a container is started again, given the pause before the run that has
// just ended, which lasted `ran`. The first restart is at once, as is one after a run of 10
// minutes.
absl::Duration RestartPause(bool first, absl::Duration last, absl::Duration ran);

}  // namespace keelson::node
