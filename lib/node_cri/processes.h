// SPDX-License-Identifier: Apache-2.0
//
// The calls that reach into a container or a sandbox. Each is ContainerRuntime's of that name.
#pragma once

#include <string>
#include <vector>

#include "keelson/node/runtime.h"
#include "node_cri/calls.h"

namespace keelson::cri {

absl::StatusOr<int> Exec(const Context& ctx, Calls& calls, const std::string& id,
                         const std::vector<std::string>& command, node::ProcessStreams& streams);

absl::Status Attach(const Context& ctx, Calls& calls, const std::string& id,
                    node::ProcessStreams& streams);

absl::Status ForwardPort(const Context& ctx, Calls& calls, const std::string& sandbox_id,
                         std::uint16_t port, http::Duplex& caller);

// RunProbe, for kExec.
absl::StatusOr<node::ProbeResult> ProbeByCommand(const Context& ctx, Calls& calls,
                                                 const std::string& id, const node::Probe& probe);

}  // namespace keelson::cri
