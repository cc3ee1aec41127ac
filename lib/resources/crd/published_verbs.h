// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/rest/route.h"
#include "resources/crd/publisher.h"

namespace keelson::resources {

// Makes a route of the definitions, or of their status, catch up before each answer and each event.
// So whoever sees that a definition is established, changed or gone finds the routes to match,
// even if another server made it so.
void PublishBeforeAnswering(std::shared_ptr<CrdPublisher> publisher, rest::Route& route);

}  // namespace keelson::resources
