// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/control_plane.h"

#include <algorithm>
#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/controlplane/extensions.h"
#include "keelson/resources/builtin.h"

namespace keelson {

BuiltinControllerOptions ControllerOptionsOf(const ControlPlaneOptions& options) {
  BuiltinControllerOptions controllers{.load_balancer = options.load_balancer,
                                       .workloads = !options.nodes.empty(),
                                       .enabled = options.enabled_controllers,
                                       .disabled = options.disabled_controllers,
                                       .only_enabled = !options.controllers};
  for (const node::NodeOptions& node : options.nodes) controllers.local_nodes.insert(node.name);
  return controllers;
}

absl::StatusOr<Server> CreateControlPlane(ControlPlaneOptions options) {
  if (options.load_balancer != nullptr && !options.controllers) {
    return absl::InvalidArgumentError("load balancers need the controllers to be turned on");
  }
  options.builtin.runs_controllers |= options.controllers;
  const BuiltinControllerOptions controllers = ControllerOptionsOf(options);
  KEELSON_RETURN_IF_ERROR(ChosenControllers(controllers).status());
  admission::DefaultPluginOptions& plugins = options.builtin.admission;
  if (options.controllers && !options.nodes.empty() && !plugins.only_enabled &&
      std::ranges::count(plugins.disabled, "ServiceAccount") == 0) {
    plugins.enabled.emplace_back("ServiceAccount");
  }
  ServerOptions& server = options.server;
  KEELSON_ASSIGN_OR_RETURN(server.api.scheme,
                           Scheme::Builder(BuiltinScheme()).Add(server.api.scheme).Build());
  server.extensions.insert(server.extensions.begin(), BuiltinResources(std::move(options.builtin)));
  if (options.controllers || !controllers.enabled.empty()) {
    server.extensions.push_back(BuiltinControllers(controllers));
  }
  if (!options.nodes.empty()) {
    server.extensions.push_back(NodeAgent({.nodes = std::move(options.nodes)}));
  }
  if (options.legacy) server.extensions.push_back(LegacyVersions());
  return Server::Create(std::move(server));
}

}  // namespace keelson
