// SPDX-License-Identifier: Apache-2.0
//
// The objects that tell an API server to call your webhooks.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/controller/webhook.h"
#include "keelson/meta/identifiers.h"
#include "keelson/runtime/object.h"

namespace keelson {

// Where an API server finds a WebhookHandler: behind a Service, or at a URL.
struct WebhookLocation {
  ObjectKey service;
  std::uint16_t port = 443;  // The Service's.
  std::string url;           // "https://HOST[:PORT][/PREFIX]".
  // PEM certificates that vouch for the server. Leave it empty if they are injected.
  std::string ca_bundle;
  // For each configuration: {{"cert-manager.io/inject-ca-from", "operators/webhook-cert"}}.
  std::map<std::string, std::string> annotations;
};

// A MutatingWebhookConfiguration and a ValidatingWebhookConfiguration called `name`, without the
// one that would be empty. Their webhooks are in the order given, which is the order in which
// defaults run, and see writes in every version of their kind. The same input always gives the same
// objects. Conversion is configured in the CRD, and not here.
//
// InvalidArgument: the name or the location cannot be used. Otherwise as WebhookHandler::Add.
absl::StatusOr<std::vector<Unstructured>> MakeWebhookConfigurations(
    const std::string& name, const std::vector<ObjectWebhook>& webhooks,
    const WebhookLocation& location);

}  // namespace keelson
