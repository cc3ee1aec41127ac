// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/base/context.h"
#include "keelson/node/probe.h"

namespace keelson::node {

// One try of an HTTP, HTTPS, TCP or gRPC probe, as a kubelet makes it: on a new connection, through
// no proxy, and trusting any certificate. It blocks for at most the probe's timeout, and for as
// long as the system takes to look up a host name.
ProbeResult ProbeOverNetwork(const Context& ctx, const Probe& probe);

}  // namespace keelson::node
