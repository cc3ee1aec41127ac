// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include "absl/status/status.h"
#include "keelson/base/context.h"

namespace keelson {

// The body of a main(): calls `run` with a context that ends on SIGINT or SIGTERM, and returns the
// exit code, having printed any error to standard error. A second signal ends the process at once.
//
// It installs no handler. It blocks those two signals and waits for them on a thread, so call it
// before any other thread is started. It also blocks SIGPIPE, and raises the process's soft limit
// of descriptors to the hard one.
int RunProgram(const std::function<absl::Status(const Context&)>& run);

}  // namespace keelson
