// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "keelson/base/context.h"
#include "keelson/http/duplex.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {

// Writes a response's body with calls that block, and after a 101 also reads what the client sends.
// Each direction holds about 64 KiB, so a Flush returns once no more than that is unsent. What is
// queued when it returns is still sent; after an error or an exception, the connection then breaks.
using StreamWork = std::function<absl::Status(const Context& ctx, Duplex& client)>;

// Runs `work` on a thread of its own, from when the transport starts the stream. Destruction ends
// the work's context and waits for it. If the client has sent anything, the work first gets up to a
// second to read that to its end and return.
std::unique_ptr<Tunnel> MakeWorkerStream(StreamWork work);

// For the tunnel of websocket::Accept: gives `work` a client of which each Read is one message, and
// each Queue sends a binary one. Pings are answered while it reads.
StreamWork OverWebSocket(StreamWork work);

}  // namespace keelson::http
