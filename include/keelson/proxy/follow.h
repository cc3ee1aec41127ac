// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/base/context.h"
#include "keelson/client/client.h"
#include "keelson/proxy/proxier.h"

namespace keelson::proxy {

// Keeps `proxier` in line with a cluster's Services and Endpoints, which the client must be allowed
// to list and watch in all namespaces. Blocks until `ctx` ends, and then returns OK; the proxier
// keeps what it was last told, as it does while the server is away.
//
// A Service's public IPs are its externalIPs and its load balancer's ingress IPs. One that has no
// cluster IP, or has the label service.kubernetes.io/service-proxy-name, is left alone. What cannot
// be served, such as an SCTP port, is left out and reported to the client's logger.
absl::Status FollowServices(const Context& ctx, const Client& client, Proxier& proxier);

}  // namespace keelson::proxy
