// SPDX-License-Identifier: Apache-2.0
//
// The rest of another server's response, as a stream that owns the connection to that server.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "http/client/client_connection.h"
#include "http/streams/notifier.h"
#include "keelson/http/message.h"

namespace keelson::http {

std::unique_ptr<Stream> RelayedBody(std::unique_ptr<ClientConnection> connection,
                                    std::shared_ptr<Notifier> notifier,
                                    std::optional<std::uint64_t> size);

// A Tunnel, for a connection that has switched protocols.
std::unique_ptr<Stream> RelayedTunnel(std::unique_ptr<ClientConnection> connection,
                                      std::shared_ptr<Notifier> notifier);

}  // namespace keelson::http
