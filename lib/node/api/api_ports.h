// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <vector>

#include "keelson/http/listener.h"
#include "keelson/node/agent.h"
#include "keelson/node/api.h"

namespace keelson::node {

// The ports of the nodes that serve their API. Destruction ends their streams, and closes them.
class ApiPorts {
 public:
  ApiPorts() = default;
  ApiPorts(const ApiPorts&) = delete;
  ApiPorts& operator=(const ApiPorts&) = delete;
  ~ApiPorts();

  // Puts the number of each port in its node's options. Errors are those of http::Listener.
  absl::Status Open(const Client& client, std::vector<NodeOptions>& nodes);

 private:
  std::vector<std::shared_ptr<NodeApi>> apis_;
  std::vector<http::Listener> listeners_;
};

}  // namespace keelson::node
