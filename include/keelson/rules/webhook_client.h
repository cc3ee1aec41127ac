// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/rules/field.h"

namespace keelson::rules {

void ValidateWebhookUrl(const std::string& url, const Field& field);
void ValidateWebhookPath(const std::string& path, const Field& field);

// A WebhookClientConfig, of an admission webhook or a conversion webhook.
template <typename ClientConfig>
void ValidateWebhookClient(const ClientConfig& client, const Field& field) {
  if (client.has_url() == client.has_service()) {
    return field.Required("exactly one of url or service is required");
  }
  if (client.has_url()) return ValidateWebhookUrl(client.url(), field / "url");
  const auto& service = client.service();
  // Kubernetes reports each of the two under the other's path.
  (field / "service" / "name").Present(service.namespace_(), "the service has no namespace");
  (field / "service" / "namespace").Present(service.name(), "the service has no name");
  if (service.has_port() && (service.port() < 1 || service.port() > 65535)) {
    (field / "service" / "port")
        .Invalid(service.port(), "port is not valid: must be between 1 and 65535, inclusive");
  }
  ValidateWebhookPath(service.path(), field / "service" / "path");
}

}  // namespace keelson::rules
