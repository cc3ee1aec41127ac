// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "proxy/sockets.h"

namespace keelson::proxy {

inline IpAddress Ip(std::string_view text) { return IpAddress::Parse(text).value(); }

// A client's or a backend's socket. Calls block, for a minute at most. Those that set it up throw.
class Peer {
 public:
  Peer(Protocol protocol, const IpPort& local) : Peer(NewSocket(protocol, local.ip)) {
    const SocketAddress address = ToSocketAddress(local);
    Require(bind(get(), address.data(), address.size) == 0, "bind");
  }
  explicit Peer(Descriptor socket) : socket_(std::move(socket)) {
    Require(socket_.valid() && fcntl(get(), F_SETFL, 0) == 0, "socket");
    const timeval patience{.tv_sec = 60};
    setsockopt(get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  }

  int get() const { return socket_.get(); }
  IpPort address() const { return LocalAddress(socket_); }

  void Listen(int backlog = SOMAXCONN) const { Require(listen(get(), backlog) == 0, "listen"); }
  Peer Accept() const { return Peer(Descriptor(accept4(get(), nullptr, nullptr, SOCK_CLOEXEC))); }
  bool Connect(const IpPort& remote) const {
    const SocketAddress address = ToSocketAddress(remote);
    return connect(get(), address.data(), address.size) == 0;
  }

  bool Send(std::string_view bytes, int flags = 0) const {
    return send(get(), bytes.data(), bytes.size(), flags | MSG_NOSIGNAL) == std::ssize(bytes);
  }
  void EndSending() const { shutdown(get(), SHUT_WR); }

  // What one read gives: nothing at the end, or after a reset. Throws if it has waited in vain.
  std::string Receive() const {
    std::string bytes(64 << 10, '\0');
    const ssize_t size = recv(get(), bytes.data(), bytes.size(), 0);
    Require(size >= 0 || errno != EAGAIN, "recv");
    bytes.resize(size < 0 ? 0 : size);
    return bytes;
  }
  std::string ReceiveAll() const {
    std::string all;
    for (std::string part = Receive(); !part.empty(); part = Receive()) all += part;
    return all;
  }

 private:
  static void Require(bool ok, const char* call) {
    if (!ok) throw std::system_error(errno, std::generic_category(), call);
  }

  Descriptor socket_;
};

}  // namespace keelson::proxy
