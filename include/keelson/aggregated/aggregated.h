// SPDX-License-Identifier: Apache-2.0
//
// Makes a Server an extension server, for an APIService to hand its group to:
//
//   Server::Create({.resources = {...}, .extensions = {Aggregated()}})
#pragma once

#include <cstddef>
#include <optional>

#include "absl/time/time.h"
#include "keelson/client/client.h"
#include "keelson/server/assembly.h"

namespace keelson {

struct AggregatedOptions {
  // The cluster. With none, it is found as Client::FromEnvironment finds it. Its user needs the
  // ClusterRole system:auth-delegator, the Role extension-apiserver-authentication-reader in
  // kube-system, and `get` on namespaces.
  std::optional<Client> cluster;
  // How long the answer of a review is kept, by the server's clock: so long may a revoked token or
  // right still work.
  absl::Duration review_lifetime = absl::Seconds(10);
  // Of each sort of review. The least recently used goes first.
  std::size_t max_reviews_kept = 4096;
};

// The cluster decides who calls and what they may do:
//
// - Its front proxy is believed, and its users' certificates are accepted, as its ConfigMap
//   extension-apiserver-authentication says at the time. The server is not ready before it has
//   that. A proxy's certificate never names a user, and a user's never speaks for another.
// - A bearer token that is not the server's own goes to a TokenReview.
// - Each request goes to a SubjectAccessReview, but for those of system:masters and the health
//   checks. An authorizer that the server has is asked first.
// - Nothing is created in a namespace that the cluster lacks or is deleting.
//
// While the cluster does not answer, what has to be asked of it fails. It keeps one thread.
Extension Aggregated(AggregatedOptions options = {});

}  // namespace keelson
