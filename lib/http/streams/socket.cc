// SPDX-License-Identifier: Apache-2.0
#include "http/streams/socket.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

void SetOption(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.get(), level, option, &value, sizeof(value));
}

// Accepted sockets inherit these options from the listening one.
absl::StatusOr<Descriptor> OpenSocket(const SocketAddress& address, absl::Duration keep_alive) {
  Descriptor opened(
      socket(address.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!opened.valid()) return SystemError(errno);
  constexpr int kProbes = 3;
  const auto seconds =
      static_cast<int>(std::clamp<std::int64_t>(absl::ToInt64Seconds(keep_alive), 1, 32767));
  SetOption(opened, IPPROTO_TCP, TCP_NODELAY, 1);
  SetOption(opened, SOL_SOCKET, SO_KEEPALIVE, 1);
  SetOption(opened, IPPROTO_TCP, TCP_KEEPIDLE, seconds);
  SetOption(opened, IPPROTO_TCP, TCP_KEEPINTVL, std::max(seconds / kProbes, 1));
  SetOption(opened, IPPROTO_TCP, TCP_KEEPCNT, kProbes);
  return opened;
}

absl::StatusOr<ListeningSocket> ListenAt(const SocketAddress& address) {
  KEELSON_ASSIGN_OR_RETURN(Descriptor opened, OpenSocket(address, absl::Minutes(3)));
  SetOption(opened, SOL_SOCKET, SO_REUSEADDR, 1);
  if (address.storage.ss_family == AF_INET6) SetOption(opened, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  SocketAddress bound;
  if (bind(opened.get(), address.data(), address.size) != 0 ||
      listen(opened.get(), SOMAXCONN) != 0 ||
      getsockname(opened.get(), bound.data(), &bound.size) != 0) {
    return SystemError(errno);
  }
  return ListeningSocket{.socket = std::move(opened), .address = ToHostPort(bound)};
}

absl::StatusOr<Descriptor> ConnectTo(const Context& ctx, const SocketAddress& address,
                                     absl::Duration keep_alive) {
  KEELSON_ASSIGN_OR_RETURN(Descriptor opened, OpenSocket(address, keep_alive));
  if (connect(opened.get(), address.data(), address.size) != 0 && errno != EINPROGRESS) {
    return SystemError(errno);
  }
  KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, opened.get(), POLLOUT));
  KEELSON_RETURN_IF_ERROR(PendingError(opened.get()));
  return opened;
}

}  // namespace

HostPort ToHostPort(const SocketAddress& address) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(address.data(), address.size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  std::string_view host = text.data();
  if (host.find('.') != std::string_view::npos && host.starts_with("::ffff:")) {
    host.remove_prefix(host.rfind(':') + 1);
  }
  sockaddr_in start{};  // Both families keep the port at the same place.
  std::memcpy(&start, &address.storage, sizeof(start));
  return {.host = std::string(host), .port = ntohs(start.sin_port)};
}

bool IsIpAddress(const std::string& host) {
  in6_addr parsed{};
  return host.find('\0') == std::string::npos && (inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
                                                  inet_pton(AF_INET6, host.c_str(), &parsed) == 1);
}

absl::StatusOr<std::vector<SocketAddress>> LookUp(const HostPort& where) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = getaddrinfo(where.host.c_str(), Cat(where.port).c_str(), &hints, &list)) {
    return absl::UnavailableError(
        Cat("cannot look up ", Quote(where.host), ": ", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(list, freeaddrinfo);
  std::vector<SocketAddress> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* entry = list; entry != nullptr; entry = entry->ai_next) {
      if (entry->ai_family != family) continue;
      SocketAddress& address = addresses.emplace_back();
      address.size = entry->ai_addrlen;
      std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    }
  }
  return addresses;
}

absl::StatusOr<ListeningSocket> ListenOn(const HostPort& where) {
  if (!where.host.empty()) {
    KEELSON_ASSIGN_OR_RETURN(const auto addresses, LookUp(where));
    return ListenAt(addresses.front());
  }
  const bool has_ipv6 = Descriptor(socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)).valid();
  return ListenOn({.host = has_ipv6 ? "::" : "0.0.0.0", .port = where.port});
}

absl::StatusOr<Descriptor> ConnectToAny(const Context& ctx,
                                        const std::vector<SocketAddress>& addresses,
                                        absl::Duration timeout, absl::Duration keep_alive) {
  absl::StatusOr<Descriptor> connected;
  for (const SocketAddress& address : addresses) {
    connected = ConnectTo(ctx.WithTimeout(timeout / addresses.size()), address, keep_alive);
    if (connected.ok() || ctx.done()) break;
  }
  return connected;
}

absl::Status PendingError(int socket) {
  int error = 0;
  socklen_t size = sizeof(error);
  if (getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  return error == 0 ? absl::OkStatus() : SystemError(error);
}

}  // namespace keelson::http
