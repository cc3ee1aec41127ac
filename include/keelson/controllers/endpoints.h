// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "absl/status/status.h"
#include "keelson/controller/manager.h"

namespace keelson {

struct EndpointsControllerOptions {
  int workers = 1;
  // From 1 to 1,000.
  int max_endpoints_per_slice = 100;
};

// Keeps the Endpoints and EndpointSlices of each Service that has a selector, as Kubernetes' two
// controllers write them and under their `managed-by` labels: do not run it beside those. It writes
// only what differs, and an endpoint stays in its slice. Retries run on real time.
//
// It uses the Manager's caches of Services, Pods, Nodes, Endpoints and EndpointSlices. Does not
// block. InvalidArgument: an option is out of range.
absl::Status AddEndpointsController(Manager& manager,
                                    const EndpointsControllerOptions& options = {});

}  // namespace keelson
