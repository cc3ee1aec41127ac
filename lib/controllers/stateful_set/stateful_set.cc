// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/sets.h"

namespace keelson {

void AddStatefulSetController(Manager& /*manager*/, const ControllerOptions& /*options*/) {}

}  // namespace keelson
