// SPDX-License-Identifier: Apache-2.0
//
// Every socket here is non-blocking, and closed on exec.
#pragma once

#include "absl/status/statusor.h"
#include "base/system/descriptor.h"
#include "keelson/proxy/proxier.h"

namespace keelson::proxy {

SocketAddress ToSocketAddress(const IpPort& address);
IpPort ToIpPort(const SocketAddress& address);
IpPort LocalAddress(const Descriptor& socket);

// Invalid if descriptors or memory are short, or the machine lacks the family.
Descriptor NewSocket(Protocol protocol, const IpAddress& family);

// For one family only. On a wildcard address, UDP datagrams come with their destination.
absl::StatusOr<Descriptor> OpenListener(Protocol protocol, const IpPort& address);

}  // namespace keelson::proxy
