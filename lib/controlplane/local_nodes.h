// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/node/agent.h"
#include "keelson/rest/local_backends.h"

namespace keelson::controlplane {

// node::RunAgent, with the nodes' APIs in `local_nodes` for as long as that lasts.
absl::Status RunLocalAgent(const Context& ctx, const Client& client,
                           const node::AgentOptions& options, rest::LocalBackends& local_nodes);

}  // namespace keelson::controlplane
