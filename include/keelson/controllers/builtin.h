// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "keelson/client/client.h"
#include "keelson/controllers/feed.h"

namespace keelson {

class LoadBalancerProvider;

struct BuiltinControllerOptions {
  // Deletes an object once all its owners are gone, and carries out foreground and orphaning
  // deletions. It asks the server about each owner first, and keeps an object that has an owner of
  // a kind the server does not know, unless it saw that owner go.
  bool garbage_collector = true;
  // Empties a namespace that is being deleted, its pods first, and then lets it go. While
  // finalizers keep some content, the namespace's conditions name them.
  bool namespace_deletion = true;
  // See endpoints.h. It starts at the first Service other than `default/kubernetes`.
  bool endpoints = true;
  // If set, it serves the Services of type LoadBalancer; see load_balancer.h. It starts likewise.
  std::shared_ptr<LoadBalancerProvider> load_balancer;
  // See replication.h. It starts at the first ReplicationController.
  bool replication = true;
  // See scheduler.h. It starts at the first Node: until then, pods are left as they are.
  bool scheduler = true;
  // Keeps the status of ResourceQuotas: their limits, and their usage as objects go and pods end.
  // It starts at the first one.
  bool resource_quota = true;
  // See policy_status.h. It starts at the first ValidatingAdmissionPolicy.
  bool policy_status = true;
  // For each controller. They start with its first work. The first two have at least 4, so that a
  // webhook that hangs on one deletion does not hold up the others.
  int workers = 1;
  // What tells them of objects of every kind. If empty, an InformerFeed of the client. It is run
  // anew whenever work passes to or from kube-controller-manager or kube-scheduler.
  MetadataFeed feed;
};

// Runs them against any cluster. Blocks until `ctx` ends, which is a success. Nothing is kept
// between calls. Retries run on real time, and timestamps come from the client's clock.
//
// While kube-controller-manager or kube-scheduler holds its Lease in kube-system, that one's work
// is left to it. To run several copies of this call, put it inside RunAsLeader.
//
// InvalidArgument: `workers` is not positive. Other errors: the feed failed, those Leases could not
// be read at the start, or the server keeps refusing a kind that a controller needs.
absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options = {});

}  // namespace keelson
