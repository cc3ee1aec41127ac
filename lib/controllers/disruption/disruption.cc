// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/disruption.h"

namespace keelson {

void AddDisruptionController(Manager& /*manager*/, const ControllerOptions& /*options*/) {}

}  // namespace keelson
