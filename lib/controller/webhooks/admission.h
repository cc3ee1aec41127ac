// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "controller/webhooks/definition.h"
#include "keelson/base/context.h"
#include "keelson/base/logger.h"
#include "keelson/base/value.h"
#include "keelson/controller/webhook.h"

namespace keelson::webhooks {

// The `response` to an AdmissionReview's `request`, but for its uid.
Value Admit(const Context& ctx, const ObjectWebhook& webhook, Phase phase, const Value& request,
            const Logger& logger);

}  // namespace keelson::webhooks
