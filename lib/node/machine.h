// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "keelson/api/core/v1/service.pb.h"
#include "keelson/controller/cache.h"
#include "keelson/controller/events.h"
#include "keelson/meta/quantity.h"
#include "keelson/node/agent.h"
#include "node/host_ports.h"
#include "node/images/images.h"

namespace keelson::node {

// What all the nodes of an agent share.
struct Cluster {
  absl::Time Now() const { return client.options().clock->Now(); }

  Client client;
  EventRecorder events;
  Cache<core::v1::Service> services;
};

// What the work on one node and its pods shares. Thread-safe.
class Machine {
 public:
  // `options` must be valid.
  Machine(const Cluster& cluster, NodeOptions options, Images::Wakers wakers);

  const Cluster& cluster() const { return cluster_; }
  const NodeOptions& options() const { return options_; }
  const std::map<std::string, Quantity>& capacity() const { return capacity_; }
  ContainerRuntime& runtime() const { return *options_.runtime; }
  Images& images() { return images_; }
  HostPortLedger& host_ports() { return host_ports_; }

  // Asks the runtime.
  absl::StatusOr<RuntimeInfo> RefreshInfo(const Context& ctx);
  // Its last answer. Asks only if there has been none.
  absl::StatusOr<RuntimeInfo> Info(const Context& ctx);

 private:
  const Cluster& cluster_;
  const NodeOptions options_;
  std::map<std::string, Quantity> capacity_;
  Images images_;
  HostPortLedger host_ports_;
  std::mutex mutex_;
  std::optional<RuntimeInfo> info_;
};

}  // namespace keelson::node
