// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/deployment.h"

namespace keelson {

void AddDeploymentController(Manager& /*manager*/, const ControllerOptions& /*options*/) {}

}  // namespace keelson
