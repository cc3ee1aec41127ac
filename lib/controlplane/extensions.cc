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
#include "keelson/admission/builtin.h"
#include "keelson/base/status_macros.h"
#include "keelson/controllers/deletion.h"
#include "keelson/legacy/routes.h"

namespace keelson {
namespace {

constexpr char kControllersUser[] = "system:kube-controller-manager";

// Work that only one of a cluster's servers may do at a time.
struct LeadersTask {
  std::string name;
  std::string lease;
  std::string user;
  ClientOptions client;
  std::function<absl::Status(const Context&, const Client&)> work;
};

// Warnings of deprecated kinds are for whoever uses them.
ClientOptions ControllersClient() {
  return {.user_agent = "keelson-controllers", .on_warning = [](std::string_view) {}};
}

ClientOptions ServersOwn(ClientOptions client, const Assembly& assembly) {
  const RegistryOptions& stored = assembly.registry.options();
  client.clock = stored.clock;
  client.logger = stored.logger;
  client.metrics = stored.metrics;
  return client;
}

std::shared_ptr<http::Transport> ConnectAsMaster(const std::shared_ptr<ApiServer>& api,
                                                 std::string name) {
  return ConnectAs(api, {.name = std::move(name), .groups = {std::string(kMastersGroup)}});
}

void AddFedTask(std::string name, decltype(&RunGarbageCollector) run, Assembly& assembly) {
  const RegistryOptions& stored = assembly.registry.options();
  assembly.background.push_back(
      {std::move(name), [run, client = ServersOwn(ControllersClient(), assembly),
                         feed = controlplane::StorageFeed(stored.storage, stored.key_root())](
                            const Context& ctx, const std::shared_ptr<ApiServer>& api) {
         return run(ctx, Client(ConnectAsMaster(api, kControllersUser), client), feed);
       }});
}

void AddLeadersTask(LeadersTask task, Assembly& assembly) {
  const Registry& registry = assembly.registry;
  task.client = ServersOwn(std::move(task.client), assembly);
  const controlplane::Leadership leadership(registry.given_storage(), registry.options().key_root(),
                                            task.lease);
  assembly.background.push_back(
      {task.name, [task, leadership](const Context& ctx, const std::shared_ptr<ApiServer>& api) {
         const auto transport = ConnectAsMaster(api, task.user);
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

Extension Namespaces() {
  return [](Assembly& assembly) {
    KEELSON_RETURN_IF_ERROR(NamespaceObjects()(assembly));
    AddFedTask("namespace deletion", RunNamespaceDeletion, assembly);
    return admission::NamespaceLifecycle()(assembly);
  };
}

Extension GarbageCollector() {
  return [](Assembly& assembly) {
    AddFedTask("garbage collector", RunGarbageCollector, assembly);
    return absl::OkStatus();
  };
}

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
    AddLeadersTask(
        {"controllers", "keelson-controllers", kControllersUser, ControllersClient(), work},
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
