// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "database.pb.h"
#include "keelson/controller/manager.h"

namespace example {

keelson::Webhook<Database> DatabaseWebhook();

// Adds the controller and the webhook.
void AddDatabaseOperator(keelson::Manager& manager);

}  // namespace example
