// SPDX-License-Identifier: Apache-2.0
//
// TCP sockets and their addresses. Every socket is non-blocking, and closed on exec.
#pragma once

#include <sys/socket.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/http/url.h"

namespace keelson::http {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool valid() const { return number_ >= 0; }

 private:
  int number_;
};

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(sockaddr_storage);

  sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage); }
  // An IPv4 address that is mapped into IPv6 comes out as IPv4.
  HostPort ToHostPort() const;
};

bool IsIpAddress(const std::string& host);

// Unavailable, with the system's words for an errno value.
absl::Status SystemError(int number);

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

// Blocks until one of the poll() `events` has come, the socket has failed, or `ctx` has ended.
absl::Status AwaitSocket(const Context& ctx, int socket, int events);

}  // namespace keelson::http
