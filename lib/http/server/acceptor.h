// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "http/server/service.h"
#include "http/streams/socket.h"

namespace keelson::http {

// Has `service` accept connections on a listening socket, and serve them, until it stops.
absl::Status StartAccepting(Service& service, Descriptor socket);

}  // namespace keelson::http
