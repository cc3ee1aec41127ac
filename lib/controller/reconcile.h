// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>

#include "controller/worker_pool.h"
#include "keelson/client/client.h"
#include "keelson/controller/controller.h"

namespace keelson::controller {

// Has `pool` run a controller until it is cleared. `caches` has its own kind's, then one for each
// trigger. `client` and `description` must last as long.
void Reconcile(WorkerPool& pool, const Client& client, const ObjectController& description,
               std::span<const ObjectCache> caches);

}  // namespace keelson::controller
