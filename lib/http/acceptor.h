// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "http/service.h"
#include "http/socket.h"

namespace keelson::http {

// Has `service` accept connections on a listening socket, and serve them, until it stops.
absl::Status StartAccepting(Service& service, Descriptor socket);

}  // namespace keelson::http
