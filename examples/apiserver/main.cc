// SPDX-License-Identifier: Apache-2.0
//
// A Kubernetes API server: the library's control plane behind a few flags.
#include <iostream>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "aggregation_flags.h"
#include "command_line.h"
#include "keelson/base/status_macros.h"
#include "keelson/controllers/load_balancer.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/node/simulated.h"
#include "limit_flags.h"
#include "node_flags.h"
#include "serving_flags.h"
#include "storage_flag.h"
#include "token_flags.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:6443", "HOST:PORT to serve TLS on; port 0 picks one");
ABSL_FLAG(std::string, credentials, "",
          "a directory that keeps the certificate authority and the admin token across restarts; "
          "PATH.credentials with --storage sqlite:PATH");
ABSL_FLAG(std::string, kubeconfig, "", "a file to write an administrator's kubeconfig to");
ABSL_FLAG(std::string, service_cluster_ip_range,
          keelson::BuiltinResourceOptions().service_cluster_ip_range,
          "the IPv4 or IPv6 block that Services get their cluster IPs from");
ABSL_FLAG(std::string, service_node_port_range,
          keelson::BuiltinResourceOptions().service_node_port_range,
          "the ports that Services get their node ports from");
ABSL_FLAG(bool, allow_loopback_backends, false,
          "let endpoints hold loopback addresses and the server dial them and nodes there; for "
          "local use");
ABSL_FLAG(std::vector<std::string>, disable_admission_plugins, {},
          "Kubernetes' names of the admission plugins to leave out, with commas between");
ABSL_FLAG(std::vector<std::string>, enable_admission_plugins, {},
          "the names of those to run that are off by default, with commas between");
ABSL_FLAG(bool, controllers, false,
          "run the built-in controllers; with --nodes, those of workloads too");
ABSL_FLAG(std::vector<std::string>, enable_controllers, {},
          "the names of more built-in controllers to run, such as deployment,replicaset");
ABSL_FLAG(std::vector<std::string>, disable_controllers, {}, "the names of those to leave out");
ABSL_FLAG(std::string, load_balancer_range, "",
          "the block that Services of type LoadBalancer get an address from; needs --controllers");
ABSL_FLAG(int, nodes, 0, "how many simulated nodes to run pods on: node-0, node-1, ...");
ABSL_FLAG(bool, legacy, false, "also serve the core group's v1beta1, v1beta2 and v1beta3");
ABSL_FLAG(bool, verbose, false, "log every request, not only those that fail");

namespace {

using namespace keelson;

void Announce(const ServerEndpoint& endpoint) {
  std::cout << "Serving on " << endpoint.url << '\n';
  if (const std::string file = absl::GetFlag(FLAGS_kubeconfig); !file.empty()) {
    std::cout << "In another terminal:\n  export KUBECONFIG=" << file << "\n  kubectl get pods\n";
  } else {
    std::cout << "Start it with --kubeconfig FILE to get credentials.\n";
  }
  std::cout << std::flush;
}

absl::Status Run(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const ChosenStorage chosen, OpenStorageFromFlags());
  std::string credentials = absl::GetFlag(FLAGS_credentials);
  if (credentials.empty()) credentials = chosen.credentials_directory;

  ControlPlaneOptions options;
  options.server.storage = chosen.storage;
  if (chosen.key_prefix) options.server.key_prefix = *chosen.key_prefix;
  options.controllers = absl::GetFlag(FLAGS_controllers);
  options.enabled_controllers = absl::GetFlag(FLAGS_enable_controllers);
  options.disabled_controllers = absl::GetFlag(FLAGS_disable_controllers);
  if (const std::string range = absl::GetFlag(FLAGS_load_balancer_range); !range.empty()) {
    KEELSON_ASSIGN_OR_RETURN(options.load_balancer, MakeAddressPool(range));
  }
  KEELSON_ASSIGN_OR_RETURN(options.nodes, node::SimulatedNodes(absl::GetFlag(FLAGS_nodes)));
  options.legacy = absl::GetFlag(FLAGS_legacy);
  options.builtin.service_cluster_ip_range = absl::GetFlag(FLAGS_service_cluster_ip_range);
  options.builtin.service_node_port_range = absl::GetFlag(FLAGS_service_node_port_range);
  options.builtin.allow_loopback_backends = absl::GetFlag(FLAGS_allow_loopback_backends);
  options.builtin.admission.disabled = absl::GetFlag(FLAGS_disable_admission_plugins);
  options.builtin.admission.enabled = absl::GetFlag(FLAGS_enable_admission_plugins);
  KEELSON_ASSIGN_OR_RETURN(options.builtin.tokens, TokenOptionsFromFlags());
  KEELSON_ASSIGN_OR_RETURN(options.builtin.node_client, NodeClientOptionsFromFlags());
  KEELSON_ASSIGN_OR_RETURN(const AggregationOptions aggregation, AggregationOptionsFromFlags());
  options.builtin.aggregation = aggregation;
  ServeOptions port{.address = absl::GetFlag(FLAGS_listen),
                    .kubeconfig = absl::GetFlag(FLAGS_kubeconfig),
                    .credentials_directory = credentials,
                    .client_authorities = aggregation.client_authorities,
                    .limits = LimitsFromFlags(),
                    .on_ready = Announce};
  KEELSON_RETURN_IF_ERROR(ApplyServingFlags(options.server, port));
  options.server.api.limits.max_body_bytes = port.limits.max_body_bytes;
  options.server.api.logger =
      Logger::ToStderr(absl::GetFlag(FLAGS_verbose) ? LogLevel::kDebug : LogLevel::kInfo);
  KEELSON_ASSIGN_OR_RETURN(Server server, CreateControlPlane(std::move(options)));
  KEELSON_RETURN_IF_ERROR(server.Serve(ctx, port));
  return server.Stop();
}

}  // namespace

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "serves the Kubernetes API", Run);
}
