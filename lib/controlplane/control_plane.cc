// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/control_plane.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "controllers/feed.h"
#include "controlplane/storage_feed.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/controllers/builtin.h"
#include "keelson/legacy/routes.h"
#include "keelson/resources/builtin.h"

namespace keelson {
namespace {

absl::Status AddControllers(std::shared_ptr<LoadBalancerProvider> load_balancer,
                            Assembly& assembly) {
  const RegistryOptions& stored = assembly.registry.options();
  const BuiltinControllerOptions options{.load_balancer = std::move(load_balancer)};
  const MetadataFeed feed = controlplane::StorageFeed(stored.storage, stored.key_prefix);
  const ClientOptions client{.user_agent = "keelson-controllers",
                             // Warnings of deprecated kinds are for whoever uses them.
                             .on_warning = [](std::string_view) {},
                             .clock = stored.clock,
                             .logger = stored.logger,
                             .metrics = stored.metrics};
  assembly.background.push_back(
      {"controllers",
       [options, client, feed](const Context& ctx, const std::shared_ptr<ApiServer>& api) {
         const User user{.name = "system:kube-controller-manager",
                         .groups = {std::string(kMastersGroup)}};
         return RunControllersOnFeed(ctx, Client(ConnectAs(api, user), client), options, feed);
       }});
  return absl::OkStatus();
}

Extension AddNodes(node::AgentOptions agent) {
  return [options = std::move(agent)](Assembly& assembly) {
    const RegistryOptions& stored = assembly.registry.options();
    const ClientOptions client{.user_agent = "kubelet",
                               .clock = stored.clock,
                               .logger = stored.logger,
                               .metrics = stored.metrics};
    assembly.background.push_back(
        {"nodes", [options, client](const Context& ctx, const std::shared_ptr<ApiServer>& api) {
           const User user{.name = "system:node-agent", .groups = {std::string(kMastersGroup)}};
           return node::RunAgent(ctx, Client(ConnectAs(api, user), client), options);
         }});
    return node::ValidateAgentOptions(options);
  };
}

absl::Status AddLegacyVersions(Assembly& assembly) {
  KEELSON_ASSIGN_OR_RETURN(auto views, LegacyRoutes(assembly.routes, assembly.api.scheme));
  std::ranges::move(views, std::back_inserter(assembly.routes));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Server> CreateControlPlane(ControlPlaneOptions options) {
  if (options.load_balancer != nullptr && !options.controllers) {
    return absl::InvalidArgumentError("load balancers need the controllers to be turned on");
  }
  ServerOptions& server = options.server;
  KEELSON_ASSIGN_OR_RETURN(server.api.scheme,
                           Scheme::Builder(BuiltinScheme()).Add(server.api.scheme).Build());
  server.extensions.insert(server.extensions.begin(), BuiltinResources(std::move(options.builtin)));
  if (options.controllers) {
    server.extensions.emplace_back(std::bind_front(AddControllers, options.load_balancer));
  }
  if (!options.nodes.empty()) {
    server.extensions.push_back(AddNodes({.nodes = std::move(options.nodes)}));
  }
  if (options.legacy) server.extensions.emplace_back(AddLegacyVersions);
  return Server::Create(std::move(server));
}

}  // namespace keelson
