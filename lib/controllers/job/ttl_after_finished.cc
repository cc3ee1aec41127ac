// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/jobs.h"

namespace keelson {

void AddTtlAfterFinishedController(Manager& /*manager*/, const ControllerOptions& /*options*/) {}

}  // namespace keelson
