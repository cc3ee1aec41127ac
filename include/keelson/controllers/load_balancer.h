// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/controller/manager.h"

namespace keelson {

// The balancer of one Service. Valid during the call that it is passed to.
struct LoadBalancer {
  // "a" and the Service's uid, in at most 32 letters and digits.
  std::string name;
  std::string cluster_name;
  // All of it: ports, session affinity, `loadBalancerIP`, `externalIPs`, annotations.
  const core::v1::Service& service;
  // Those that may take its traffic.
  SharedList<core::v1::Node> nodes;
  // The controller's, for a provider that keeps its records in the cluster.
  const Client& client;
};

// Makes and removes balancers. Calls may block, and those for different Services may overlap. Each
// must be safe to repeat. A failure becomes an Event of the Service, and is retried with backoff.
class LoadBalancerProvider {
 public:
  virtual ~LoadBalancerProvider() = default;

  // Creates the balancer or brings it up to date, and returns all of its addresses.
  //
  // Called at the start, and when the Service's spec or annotations or the nodes change. When a
  // result has replaced other addresses in the Service's status it is called once more, and may
  // then give those up.
  virtual absl::StatusOr<core::v1::LoadBalancerStatus> Ensure(const Context& ctx,
                                                              const LoadBalancer& balancer) = 0;
  // OK if there is none. `nodes` is empty.
  virtual absl::Status Delete(const Context& ctx, const LoadBalancer& balancer) = 0;
};

// An `ip` if `address` is one, and otherwise a `hostname`.
core::v1::LoadBalancerIngress IngressAt(std::string_view address);

// A provider that gives each Service one address of a block such as "192.0.2.0/24": its
// `loadBalancerIP`, or else the lowest that is free. A block of more than two keeps its first and
// last address back. The proxier then serves the address; routing it there is up to you.
//
// An address is claimed by creating its IPAddress object, as a cluster IP is, so that neither a
// restart nor a second server gives it out twice.
//
// InvalidArgument: `cidr` is no block of addresses.
absl::StatusOr<std::shared_ptr<LoadBalancerProvider>> MakeAddressPool(std::string_view cidr);

struct LoadBalancerControllerOptions {
  std::string cluster_name = "kubernetes";
  int workers = 1;
  // On real time. Whatever has failed is also tried again when a balancer gives up an address.
  Backoff backoff = {.first = absl::Seconds(1)};
};

// Serves the Services of type LoadBalancer that have no `loadBalancerClass`. It writes their
// `status.loadBalancer` and never their spec. Its finalizer is added before a balancer is made, and
// removed after that is deleted, when the Service goes or changes its type.
//
// It uses the Manager's caches of Services and Nodes. Does not block.
// InvalidArgument: `provider` is null, or `workers` is not positive.
absl::Status AddLoadBalancerController(Manager& manager,
                                       std::shared_ptr<LoadBalancerProvider> provider,
                                       const LoadBalancerControllerOptions& options = {});

}  // namespace keelson
