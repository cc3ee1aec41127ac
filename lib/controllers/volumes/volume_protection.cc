// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/volumes.h"

namespace keelson {

void AddVolumeProtectionController(Manager& /*manager*/, const ControllerOptions& /*options*/) {}

}  // namespace keelson
