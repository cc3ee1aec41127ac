// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "keelson/client/client.h"
#include "keelson/controller/triggers.h"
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

  // Also runs those that make a whole cluster. Each starts at the first object that it acts on.
  //
  //   deployment, replicaset, statefulset, daemonset, job, cronjob, ttl-after-finished, disruption
  //   persistentvolume-binder, provisioner, ephemeral-volume, pvc-protection, pv-protection
  //   serviceaccount, root-ca-cert-publisher, node-lifecycle, pod-garbage-collector
  bool workloads = false;
  // Names of more to run, and of those to leave out. kube-controller-manager's names and aliases
  // are understood too. The switches above have the names garbage-collector, namespace, endpoints,
  // replicationcontroller, scheduler, resourcequota and validatingadmissionpolicy-status.
  std::vector<std::string> enabled;
  std::vector<std::string> disabled;
  // Leaves out all that `enabled` does not name.
  bool only_enabled = false;

  // What each namespace's kube-root-ca.crt holds, in PEM; it is called on any thread. While there
  // is none, a new ConfigMap gets an empty one, and the others keep theirs. Fire all after a
  // change.
  std::function<std::string()> root_ca;
  ExternalTrigger root_ca_changed;
  // See NodeLifecycleOptions in nodes.h.
  std::set<std::string> local_nodes;
};

// The names of those that would run.
//
// InvalidArgument: a name is unknown, or is both enabled and disabled.
absl::StatusOr<std::set<std::string>> ChosenControllers(const BuiltinControllerOptions& options);

// Runs them against any cluster. Blocks until `ctx` ends, which is a success. Nothing is kept
// between calls. Retries run on real time, and timestamps come from the client's clock.
//
// While kube-controller-manager or kube-scheduler holds its Lease in kube-system, that one's work
// is left to it. To run several copies of this call, put it inside RunAsLeader.
//
// InvalidArgument: `workers` is not positive, or as for ChosenControllers. Other errors: the feed
// failed, those Leases could not be read at the start, or the server keeps refusing a kind that a
// controller needs.
absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options = {});

}  // namespace keelson
