// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/http/transport.h"

namespace keelson::http {

// The client's side of a response for which IsTunnel holds. It keeps `handler` alive.
std::unique_ptr<Reply> MakeTunnelReply(std::shared_ptr<Handler> handler, Response response);

}  // namespace keelson::http
