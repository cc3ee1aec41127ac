// SPDX-License-Identifier: Apache-2.0
//
// Gets a listener's handler to answer a request, whichever protocol brought it.
#pragma once

#include "http/server/request_limits.h"
#include "http/server/service.h"

namespace keelson::http {

// What the connection can turn into.
struct Upgrades {
  bool websocket = false;
  bool tunnel = false;
};

// Blocks `task`, which is running, for as long as the handler does.
Response Dispatch(Service& service, Task& task, const Context& ctx, Request request,
                  Upgrades upgrades = {});

Response DispatchRefusal(const Service& service, Request request, const Refusal& refusal);

}  // namespace keelson::http
