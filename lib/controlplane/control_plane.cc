// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/control_plane.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <utility>

#include "controllers/feed.h"
#include "controlplane/leadership.h"
#include "controlplane/storage_feed.h"
#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/controllers/builtin.h"
#include "keelson/legacy/routes.h"
#include "keelson/resources/builtin.h"

namespace keelson {
namespace {

// Work that only one of a cluster's servers may do at a time.
struct LeadersTask {
  std::string name;
  std::string lease;
  std::string user;
  ClientOptions client;
  std::function<absl::Status(const Context&, const Client&)> work;
};

void AddLeadersTask(LeadersTask task, Assembly& assembly) {
  const RegistryOptions& stored = assembly.registry.options();
  task.client.clock = stored.clock;
  task.client.logger = stored.logger;
  task.client.metrics = stored.metrics;
  const controlplane::Leadership leadership(stored.storage, stored.key_root(), task.lease);
  assembly.background.push_back(
      {task.name, [task, leadership](const Context& ctx, const std::shared_ptr<ApiServer>& api) {
         const auto transport =
             ConnectAs(api, {.name = task.user, .groups = {std::string(kMastersGroup)}});
         return leadership.Run(ctx, transport, task.client.logger, [&](const Context& term) {
           return task.work(term, Client(transport, task.client));
         });
       }});
}

Extension AddControllers(const BuiltinControllerOptions& options) {
  return [options](Assembly& assembly) {
    const RegistryOptions& stored = assembly.registry.options();
    const MetadataFeed feed = controlplane::StorageFeed(stored.storage, stored.key_root());
    const auto work = [options, feed](const Context& ctx, const Client& client) {
      return RunControllersOnFeed(ctx, client, options, feed);
    };
    // Warnings of deprecated kinds are for whoever uses them.
    const ClientOptions client{.user_agent = "keelson-controllers",
                               .on_warning = [](std::string_view) {}};
    AddLeadersTask(
        {"controllers", "keelson-controllers", "system:kube-controller-manager", client, work},
        assembly);
    return absl::OkStatus();
  };
}

// Servers that were given different nodes must all run theirs.
std::string LeaseOfNodes(const std::vector<node::NodeOptions>& nodes) {
  const auto first = std::ranges::min_element(nodes, {}, &node::NodeOptions::name);
  std::string name = ("keelson-agent-" + first->name).substr(0, 253);
  name.erase(name.find_last_not_of(".-") + 1);
  return name;
}

Extension AddNodes(node::AgentOptions agent) {
  return [options = std::move(agent)](Assembly& assembly) {
    const auto work = [options](const Context& ctx, const Client& client) {
      return node::RunAgent(ctx, client, options);
    };
    AddLeadersTask({"nodes",
                    LeaseOfNodes(options.nodes),
                    "system:node-agent",
                    {.user_agent = "kubelet"},
                    work},
                   assembly);
    return node::ValidateAgentOptions(options);
  };
}

absl::Status AddLegacyVersions([[maybe_unused]] Assembly& assembly) {
#ifdef KEELSON_LEGACY
  KEELSON_ASSIGN_OR_RETURN(auto views, LegacyRoutes(assembly.routes, assembly.api.scheme));
  std::ranges::move(views, std::back_inserter(assembly.routes));
  return absl::OkStatus();
#else
  return absl::FailedPreconditionError(
      "the historical versions were left out of this build; configure it with -DKEELSON_LEGACY=ON");
#endif
}

}  // namespace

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
    server.extensions.push_back(AddControllers({.load_balancer = options.load_balancer}));
  }
  if (!options.nodes.empty()) {
    server.extensions.push_back(AddNodes({.nodes = std::move(options.nodes)}));
  }
  if (options.legacy) server.extensions.emplace_back(AddLegacyVersions);
  return Server::Create(std::move(server));
}

}  // namespace keelson
