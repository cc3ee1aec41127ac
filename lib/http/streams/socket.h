// SPDX-License-Identifier: Apache-2.0
//
// TCP sockets and their addresses. Every socket is non-blocking, and closed on exec.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/system/descriptor.h"
#include "keelson/base/context.h"
#include "keelson/http/url.h"

namespace keelson::http {

// An IPv4 address that is mapped into IPv6 comes out as IPv4.
HostPort ToHostPort(const SocketAddress& address);

bool IsIpAddress(const std::string& host);

// Gives at least one address, IPv4 first. For a name it blocks, and cannot be interrupted.
absl::StatusOr<std::vector<SocketAddress>> LookUp(const HostPort& where);

struct ListeningSocket {
  Descriptor socket;
  HostPort address;
};
absl::StatusOr<ListeningSocket> ListenOn(const HostPort& where);

// Tries `addresses`, of which there must be some, in order. They share `timeout`, so that a silent
// one does not hide the rest.
absl::StatusOr<Descriptor> ConnectToAny(const Context& ctx,
                                        const std::vector<SocketAddress>& addresses,
                                        absl::Duration timeout, absl::Duration keep_alive);

// Takes the error, such as a reset, that no call on the socket has reported yet.
absl::Status PendingError(int socket);

}  // namespace keelson::http
