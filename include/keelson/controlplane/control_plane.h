// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/node/agent.h"
#include "keelson/resources/builtin.h"
#include "keelson/server/server.h"
#include "keelson/storage/storage.h"

namespace keelson {

class LoadBalancerProvider;
struct BuiltinControllerOptions;

struct ControlPlaneOptions {
  // The built-in kinds are added to its Scheme, and are in place before its own extensions run.
  ServerOptions server;
  BuiltinResourceOptions builtin;
  // Runs the built-in controllers in the background. Without them a dependent outlives its owner, a
  // deleted namespace stays Terminating, a Service gets no endpoints, no role aggregates, and no
  // pod is scheduled.
  // Of several servers on one store, one runs them at a time. They leave the work of a live
  // kube-controller-manager or kube-scheduler to it.
  bool controllers = false;
  // Also serves the core group's historical versions: v1beta1, v1beta2 and v1beta3. That takes
  // the CMake option KEELSON_LEGACY, which is off in a subproject.
  bool legacy = false;
  // Serves the Services of type LoadBalancer, and needs `controllers`. MakeAddressPool, of
  // keelson/controllers/load_balancer.h, gives one.
  std::shared_ptr<LoadBalancerProvider> load_balancer;
  // Runs an agent for these in the background: `*node::SimulatedNodes(3)`, say. Give simulated ones
  // the server's clock. Of several servers on one store whose lowest node name is the same, one
  // runs its agent at a time.
  //
  // With `controllers` they make a whole cluster: the controllers of workloads, volumes, accounts
  // and nodes run too, and so does ServiceAccount admission unless it is disabled.
  std::vector<node::NodeOptions> nodes;
  // Names of built-in controllers, as in keelson/controllers/builtin.h: more to run, even without
  // `controllers` or `nodes`, and those to leave out.
  std::vector<std::string> enabled_controllers;
  std::vector<std::string> disabled_controllers;
};

// What it gives its built-in controllers: see keelson/controllers/builtin.h.
BuiltinControllerOptions ControllerOptionsOf(const ControlPlaneOptions& options);

// A Server of all of Kubernetes' built-in resources. Errors are as for Server::Create,
// ChosenControllers and node::ValidateAgentOptions.
absl::StatusOr<Server> CreateControlPlane(ControlPlaneOptions options = {});

}  // namespace keelson
