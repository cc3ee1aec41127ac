// SPDX-License-Identifier: Apache-2.0
#include "keelson/controlplane/extensions.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <mutex>
#include <utility>

#include "controlplane/leadership.h"
#include "controlplane/local_nodes.h"
#include "controlplane/storage_feed.h"
#include "keelson/base/status_macros.h"
#include "keelson/legacy/routes.h"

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

// Servers that were given different nodes must all run theirs.
std::string LeaseOfNodes(const std::vector<node::NodeOptions>& nodes) {
  const auto first = std::ranges::min_element(nodes, {}, &node::NodeOptions::name);
  std::string name = ("keelson-agent-" + first->name).substr(0, 253);
  name.erase(name.find_last_not_of(".-") + 1);
  return name;
}

void PublishPortsAuthority(BuiltinControllerOptions& options, Assembly& assembly) {
  struct Shared {
    std::mutex mutex;
    std::string pem;
  };
  const auto shared = std::make_shared<Shared>();
  options.root_ca = [shared] {
    const std::lock_guard lock(shared->mutex);
    return shared->pem;
  };
  assembly.on_listening.emplace_back(
      [shared, changed = options.root_ca_changed](const std::string& authority) {
        std::unique_lock lock(shared->mutex);
        shared->pem = authority;
        lock.unlock();
        changed.FireAll();
      });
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

Extension BuiltinControllers(const BuiltinControllerOptions& options) {
  return [options](Assembly& assembly) {
    const RegistryOptions& stored = assembly.registry.options();
    KEELSON_RETURN_IF_ERROR(ChosenControllers(options).status());
    BuiltinControllerOptions fed = options;
    if (!fed.root_ca) PublishPortsAuthority(fed, assembly);
    if (!fed.feed) fed.feed = controlplane::StorageFeed(stored.storage, stored.key_root());
    const auto work = [fed](const Context& ctx, const Client& client) {
      return RunBuiltinControllers(ctx, client, fed);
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

Extension NodeAgent(node::AgentOptions agent) {
  return [options = std::move(agent)](Assembly& assembly) {
    KEELSON_RETURN_IF_ERROR(node::ValidateAgentOptions(options));
    const auto work = [options, local = assembly.local_nodes](const Context& ctx,
                                                              const Client& client) {
      return controlplane::RunLocalAgent(ctx, client, options, *local);
    };
    AddLeadersTask({"nodes",
                    LeaseOfNodes(options.nodes),
                    "system:node-agent",
                    {.user_agent = "kubelet"},
                    work},
                   assembly);
    return absl::OkStatus();
  };
}

Extension LegacyVersions() { return AddLegacyVersions; }

}  // namespace keelson
