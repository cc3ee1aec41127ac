// SPDX-License-Identifier: Apache-2.0
//
// What serving a webhook and configuring it must agree on.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "keelson/controller/webhook.h"

namespace keelson::webhooks {

enum class Phase { kMutate, kValidate };

// Those for which it has a hook.
std::vector<Phase> PhasesOf(const ObjectWebhook& webhook);

std::string PathOf(const ObjectWebhook& webhook, Phase phase);

// InvalidArgument: it has nothing to serve, or its kind or an option cannot be used.
absl::Status CheckWebhook(const ObjectWebhook& webhook);

// AlreadyExists.
absl::Status PathTakenError(const std::string& path);

}  // namespace keelson::webhooks
