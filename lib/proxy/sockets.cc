// SPDX-License-Identifier: Apache-2.0
#include "proxy/sockets.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <bit>
#include <cerrno>
#include <cstring>

namespace keelson::proxy {
namespace {

constexpr std::size_t kMappedPrefixSize = 12;

void Enable(const Descriptor& socket, int level, int option) {
  const int on = 1;
  setsockopt(socket.get(), level, option, &on, sizeof(on));
}

template <typename Native>
SocketAddress FromNative(const Native& native) {
  SocketAddress address{.size = sizeof(native)};
  std::memcpy(&address.storage, &native, sizeof(native));
  return address;
}

template <typename Native>
Native ToNative(const SocketAddress& address) {
  Native native;
  std::memcpy(&native, &address.storage, sizeof(native));
  return native;
}

}  // namespace

SocketAddress ToSocketAddress(const IpPort& address) {
  if (address.ip.is_v6()) {
    return FromNative(sockaddr_in6{.sin6_family = AF_INET6,
                                   .sin6_port = htons(address.port),
                                   .sin6_addr = std::bit_cast<in6_addr>(address.ip.bytes())});
  }
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(address.port)};
  std::memcpy(&v4.sin_addr, &address.ip.bytes()[kMappedPrefixSize], sizeof(v4.sin_addr));
  return FromNative(v4);
}

IpPort ToIpPort(const SocketAddress& address) {
  if (address.storage.ss_family == AF_INET6) {
    const auto v6 = ToNative<sockaddr_in6>(address);
    return {IpAddress(std::bit_cast<IpAddress::Bytes>(v6.sin6_addr)), ntohs(v6.sin6_port)};
  }
  const auto v4 = ToNative<sockaddr_in>(address);
  IpAddress::Bytes bytes = IpAddress().bytes();
  std::memcpy(&bytes[kMappedPrefixSize], &v4.sin_addr, sizeof(v4.sin_addr));
  return {IpAddress(bytes), ntohs(v4.sin_port)};
}

IpPort LocalAddress(const Descriptor& socket) {
  SocketAddress address;
  getsockname(socket.get(), address.data(), &address.size);
  return ToIpPort(address);
}

Descriptor NewSocket(Protocol protocol, const IpAddress& family) {
  const bool tcp = protocol == Protocol::kTcp;
  Descriptor opened(socket(family.is_v6() ? AF_INET6 : AF_INET,
                           (tcp ? SOCK_STREAM : SOCK_DGRAM) | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (opened.valid() && tcp) {  // Accepted sockets inherit these.
    Enable(opened, IPPROTO_TCP, TCP_NODELAY);
    Enable(opened, SOL_SOCKET, SO_KEEPALIVE);
  }
  return opened;
}

absl::StatusOr<Descriptor> OpenListener(Protocol protocol, const IpPort& address) {
  Descriptor opened = NewSocket(protocol, address.ip);
  if (!opened.valid()) return SystemError(errno);
  const bool tcp = protocol == Protocol::kTcp;
  const bool v6 = address.ip.is_v6();
  if (v6) Enable(opened, IPPROTO_IPV6, IPV6_V6ONLY);
  if (tcp) {  // For UDP it would let two sockets share the port.
    Enable(opened, SOL_SOCKET, SO_REUSEADDR);
  } else if (address.ip.is_unspecified()) {
    Enable(opened, v6 ? IPPROTO_IPV6 : IPPROTO_IP, v6 ? IPV6_RECVPKTINFO : IP_PKTINFO);
  }
  const SocketAddress native = ToSocketAddress(address);
  if (bind(opened.get(), native.data(), native.size) != 0 ||
      (tcp && listen(opened.get(), SOMAXCONN) != 0)) {
    return SystemError(errno);
  }
  return opened;
}

}  // namespace keelson::proxy
