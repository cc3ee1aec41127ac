// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/control_plane.h"

#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/controlplane/extensions.h"
#include "keelson/resources/builtin.h"

namespace keelson {

absl::StatusOr<Server> CreateControlPlane(ControlPlaneOptions options) {
  if (options.load_balancer != nullptr && !options.controllers) {
    return absl::InvalidArgumentError("load balancers need the controllers to be turned on");
  }
  options.builtin.runs_controllers |= options.controllers;
  ServerOptions& server = options.server;
  KEELSON_ASSIGN_OR_RETURN(server.api.scheme,
                           Scheme::Builder(BuiltinScheme()).Add(server.api.scheme).Build());
  server.extensions.insert(server.extensions.begin(), BuiltinResources(std::move(options.builtin)));
  if (options.controllers) {
    server.extensions.push_back(BuiltinControllers({.load_balancer = options.load_balancer}));
  }
  if (!options.nodes.empty()) {
    server.extensions.push_back(NodeAgent({.nodes = std::move(options.nodes)}));
  }
  if (options.legacy) server.extensions.push_back(LegacyVersions());
  return Server::Create(std::move(server));
}

}  // namespace keelson
