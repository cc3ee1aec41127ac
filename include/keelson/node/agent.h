// SPDX-License-Identifier: Apache-2.0
//
// The node agent: what the kubelet is to Kubernetes. See docs/node.md.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/client/client.h"
#include "keelson/http/tls.h"
#include "keelson/node/dns.h"
#include "keelson/node/runtime.h"
#include "keelson/node/volume.h"

namespace keelson::node {

// When unused images are deleted.
struct ImageCollection {
  absl::Duration period = absl::Minutes(5);
  // From this usage of the image file system, down to that. Between 0 and 100.
  int high_percent = 85;
  int low_percent = 80;
  // An image that was first seen more recently is not deleted to make room.
  absl::Duration min_age = absl::Minutes(2);
  // An image that has been unused for longer goes, whatever the usage.
  absl::Duration max_age = absl::InfiniteDuration();
};

// The TLS port of a node's API: see keelson/node/api.h.
struct NodeApiOptions {
  // On the node's `ip` alone. 0 picks a free one. The Node's status has it either way.
  std::uint16_t port = 10250;
  // A certificate for the node's `ip`.
  http::Credentials credentials;
  // PEM certificates of the authorities whose client certificates name a user. With none, every
  // caller needs a bearer token.
  std::string client_authorities;
};

struct NodeOptions {
  std::string name;
  // For this node alone.
  std::shared_ptr<ContainerRuntime> runtime;
  // Its InternalIP, and the address of the pods on the host's network.
  std::string ip = "127.0.0.1";
  // Beside kubernetes.io/hostname, kubernetes.io/os and kubernetes.io/arch.
  std::map<std::string, std::string> labels;
  // Quantities by resource. All of it is allocatable.
  std::map<std::string, std::string> capacity = {{"cpu", "1"}, {"memory", "1Gi"}, {"pods", "110"}};
  ClusterDns dns;
  // The host's file, read for each new sandbox. If empty, LoopbackDns stands in for it.
  std::string resolv_conf;
  // A pod with a volume that none of them handles does not run.
  VolumePlugins volumes;
  ImageCollection images;

  // Without it, only a control plane that runs this node itself can serve its pods' logs and
  // streams.
  std::optional<NodeApiOptions> api;
};

struct AgentOptions {
  // One on a real machine. Many share the informers, the queues and the threads.
  std::vector<NodeOptions> nodes;
  // How many pods are worked on at once. Waiting for a pull or for a container to stop takes none.
  int workers = 4;
  // How many images are pulled at once.
  int pull_workers = 4;
};

// InvalidArgument: the message names the option.
absl::Status ValidateAgentOptions(const AgentOptions& options);

// Registers the nodes and runs the pods that are bound to them, until `ctx` ends, which is a
// success. It leaves the containers running, and the next call adopts them. Delays and timestamps
// come from the client's clock. A server or a runtime that is down is waited for.
//
// InvalidArgument: as for ValidateAgentOptions. Unavailable: the port of a node's API cannot be
// had. Other errors: the server has refused to list or watch Pods or Services for 30 seconds.
absl::Status RunAgent(const Context& ctx, const Client& client, AgentOptions options);

}  // namespace keelson::node
