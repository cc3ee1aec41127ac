// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>

#include "keelson/client/client.h"
#include "keelson/controller/controller.h"

namespace keelson::controller {

// Runs a controller until `ctx` ends. `caches` has its own kind's, then one for each trigger.
void Reconcile(const Context& ctx, const Client& client, const ObjectController& description,
               std::span<const ObjectCache> caches);

}  // namespace keelson::controller
