// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

#include "keelson/http/socket_transport.h"

namespace keelson::test {

using MakeTransport = std::function<absl::StatusOr<std::shared_ptr<http::Transport>>(
    const http::SocketTransportOptions&)>;

// What every transport over sockets does when a server sends too much, or too slowly. Call it from
// a test case.
void CheckGuardsAgainstBadServers(const MakeTransport& make);

}  // namespace keelson::test
