// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sys/socket.h>

#include <utility>

#include "absl/status/status.h"
#include "keelson/base/context.h"

namespace keelson {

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
};

// Unavailable, with the system's words for an errno value.
absl::Status SystemError(int number);

// Blocks until one of the poll() `events` has come, the descriptor has failed, or `ctx` has ended.
absl::Status AwaitDescriptor(const Context& ctx, int descriptor, int events);

}  // namespace keelson
