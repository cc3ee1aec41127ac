// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "crd/lifecycle/publisher.h"
#include "keelson/rest/route.h"

namespace keelson::crd {

// Makes a route of the definitions, or of their status, catch up before each answer and each event.
// So whoever sees that a definition is established, changed or gone finds the routes to match,
// even if another server made it so.
void PublishBeforeAnswering(std::shared_ptr<CrdPublisher> publisher, rest::Route& route);

}  // namespace keelson::crd
