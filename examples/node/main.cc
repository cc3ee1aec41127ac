// SPDX-License-Identifier: Apache-2.0
//
// Makes this machine a node: runs the pods that are bound to it on containerd.
#include <unistd.h>

#include <array>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/flags/flag.h"
#include "absl/strings/ascii.h"
#include "api_flags.h"
#include "command_line.h"
#include "keelson/base/status_macros.h"
#include "keelson/client/config.h"
#include "keelson/node/agent.h"
#include "keelson/node/simulated.h"
#include "keelson/node_cri/cri.h"

using keelson::node::ImageCollection;

ABSL_FLAG(std::string, kubeconfig, "", "the cluster to join; by default, the one kubectl uses");
ABSL_FLAG(std::string, node_name, "", "by default, the host's name");
ABSL_FLAG(std::string, node_ip, keelson::node::NodeOptions().ip, "the node's address");
ABSL_FLAG(std::string, root_dir, "/var/lib/keelson-node", "where the pods' volumes are kept");
ABSL_FLAG(std::string, runtime_endpoint, keelson::node::CriRuntimeOptions().endpoint,
          "the Unix socket of containerd, or of another CRI v1 runtime");
ABSL_FLAG(std::string, cgroup_parent, "",
          "the control group, or systemd slice, that containers go below");
ABSL_FLAG(std::string, container_log_dir, "",
          "where containers' output is kept; by default, logs in --root_dir");
ABSL_FLAG(int, simulated_nodes, 0,
          "how many simulated nodes to run in place of this machine: node-0, node-1, ...");
ABSL_FLAG(std::vector<std::string>, cluster_dns, {}, "the cluster's DNS servers, with commas");
ABSL_FLAG(std::string, cluster_domain, "", "the cluster's domain, such as cluster.local");
ABSL_FLAG(std::string, resolv_conf, "/etc/resolv.conf", "the host's DNS settings; empty for none");
ABSL_FLAG(bool, legacy_dns_order, false, "as in 2015, put the host's servers after the cluster's");
ABSL_FLAG(absl::Duration, image_gc_period, ImageCollection().period,
          "how often unused images are looked for");
ABSL_FLAG(int, image_gc_high_threshold, ImageCollection().high_percent,
          "the disk usage, in percent, from which unused images are deleted");
ABSL_FLAG(int, image_gc_low_threshold, ImageCollection().low_percent,
          "the disk usage, in percent, down to which they are deleted");
ABSL_FLAG(absl::Duration, image_minimum_gc_age, ImageCollection().min_age,
          "an image that is newer on this node is not deleted to make room");
ABSL_FLAG(absl::Duration, image_maximum_gc_age, ImageCollection().max_age,
          "an image that is unused for longer is deleted, whatever the usage");

namespace {

using namespace keelson;

std::string NodeName() {
  if (std::string name = absl::GetFlag(FLAGS_node_name); !name.empty()) return name;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::AsciiStrToLower(host.data());
}

std::string LogDirectory() {
  if (std::string given = absl::GetFlag(FLAGS_container_log_dir); !given.empty()) return given;
  std::error_code error;
  return std::filesystem::absolute(absl::GetFlag(FLAGS_root_dir) + "/logs", error);
}

absl::StatusOr<node::NodeOptions> ThisMachine() {
  node::NodeOptions machine{.name = NodeName(), .ip = absl::GetFlag(FLAGS_node_ip)};
  KEELSON_ASSIGN_OR_RETURN(
      machine.runtime, node::MakeCriRuntime({.endpoint = absl::GetFlag(FLAGS_runtime_endpoint),
                                             .owner = machine.name,
                                             .cgroup_parent = absl::GetFlag(FLAGS_cgroup_parent),
                                             .log_directory = LogDirectory()}));
  machine.capacity["cpu"] = std::to_string(std::thread::hardware_concurrency());
  machine.capacity["memory"] =
      std::to_string(sysconf(_SC_PHYS_PAGES) * (sysconf(_SC_PAGESIZE) / 1024)) + "Ki";
  machine.dns = {.servers = absl::GetFlag(FLAGS_cluster_dns),
                 .domain = absl::GetFlag(FLAGS_cluster_domain),
                 .legacy_order = absl::GetFlag(FLAGS_legacy_dns_order)};
  machine.resolv_conf = absl::GetFlag(FLAGS_resolv_conf);
  machine.volumes = {node::MakeHostPathPlugin(),
                     node::MakeEmptyDirPlugin(absl::GetFlag(FLAGS_root_dir)),
                     node::MakeProjectedPlugin(absl::GetFlag(FLAGS_root_dir))};
  machine.images = {.period = absl::GetFlag(FLAGS_image_gc_period),
                    .high_percent = absl::GetFlag(FLAGS_image_gc_high_threshold),
                    .low_percent = absl::GetFlag(FLAGS_image_gc_low_threshold),
                    .min_age = absl::GetFlag(FLAGS_image_minimum_gc_age),
                    .max_age = absl::GetFlag(FLAGS_image_maximum_gc_age)};
  return machine;
}

absl::StatusOr<std::vector<node::NodeOptions>> Nodes() {
  KEELSON_ASSIGN_OR_RETURN(auto nodes, node::SimulatedNodes(absl::GetFlag(FLAGS_simulated_nodes)));
  if (nodes.empty()) {
    KEELSON_ASSIGN_OR_RETURN(nodes.emplace_back(), ThisMachine());
  }
  KEELSON_RETURN_IF_ERROR(AddApisFromFlags(absl::GetFlag(FLAGS_node_ip), nodes));
  return nodes;
}

absl::Status Run(const Context& ctx) {
  const std::string kubeconfig = absl::GetFlag(FLAGS_kubeconfig);
  KEELSON_ASSIGN_OR_RETURN(const ClientConfig config,
                           kubeconfig.empty() ? FindClientConfig() : LoadKubeconfig(kubeconfig));
  KEELSON_ASSIGN_OR_RETURN(const auto transport, Connect(config));
  KEELSON_ASSIGN_OR_RETURN(const std::vector<node::NodeOptions> nodes, Nodes());
  const Client client(transport, {.user_agent = "keelson-node", .logger = Logger::ToStderr()});
  return node::RunAgent(ctx, client, {.nodes = nodes});
}

}  // namespace

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "runs a cluster's pods on this machine's containerd", Run);
}
