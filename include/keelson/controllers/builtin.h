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
  // For each controller. They start with its first work.
  int workers = 1;
  // If empty, InformerFeed. A control plane gives one that follows its storage on a single thread.
  MetadataFeed feed;
};

// Blocks until `ctx` ends, which is a success, or the feed fails. Nothing is kept between calls.
// Retries run on real time, and timestamps come from the client's clock.
//
// InvalidArgument: `workers` is not positive.
absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options = {});

}  // namespace keelson
