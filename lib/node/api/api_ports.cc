// SPDX-License-Identifier: Apache-2.0
#include "node/api/api_ports.h"

#include "base/strings.h"

namespace keelson::node {

ApiPorts::~ApiPorts() {
  for (const std::shared_ptr<NodeApi>& api : apis_) api->Stop();
}

absl::Status ApiPorts::Open(const Client& client, std::vector<NodeOptions>& nodes) {
  for (NodeOptions& node : nodes) {
    if (!node.api) continue;
    apis_.push_back(std::make_shared<NodeApi>(client, node.name, node.runtime));
    absl::StatusOr<http::Listener> listener = http::Listener::Create(
        apis_.back(), {.address = http::HostPort{node.ip, node.api->port}.ToString(),
                       .credentials = node.api->credentials,
                       .client_authorities = node.api->client_authorities,
                       .logger = client.options().logger});
    if (!listener.ok()) {
      return {listener.status().code(),
              Cat("the API of node ", Quote(node.name), ": ", listener.status().message())};
    }
    node.api->port = listener->address().port;
    listeners_.push_back(*std::move(listener));
  }
  return absl::OkStatus();
}

}  // namespace keelson::node
