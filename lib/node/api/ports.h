// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "keelson/http/url.h"
#include "keelson/node/runtime.h"
#include "node/api/protocols.h"

namespace keelson::node {

// Those to connect to at once, for a protocol with channels. With SPDY each stream names its own.
//
// BadRequest: one is malformed, or there are none or too many.
absl::StatusOr<std::vector<std::uint16_t>> RequestedPorts(const http::Target& target,
                                                          const StreamProtocol& protocol);

absl::Status ServePorts(const Context& ctx, ContainerRuntime& runtime,
                        const std::string& sandbox_id, const std::vector<std::uint16_t>& ports,
                        const StreamProtocol& protocol, http::Duplex& caller);

}  // namespace keelson::node
