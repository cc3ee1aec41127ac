// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "proxy/sockets.h"

namespace keelson::proxy {

// Carries bytes from one socket to another without copying them.
struct Pipe {
  static constexpr int kCapacity = 256 << 10;

  Descriptor reading;
  Descriptor writing;
  std::size_t held = 0;
};

// One thread's pipes. A connection borrows one only while it has bytes in it.
class PipePool {
 public:
  // Nothing if too many are out, or descriptors are short.
  std::optional<Pipe> Take() {
    if (spare_.empty() && !Grow()) return std::nullopt;
    std::optional<Pipe> pipe = std::move(spare_.back());
    spare_.pop_back();
    ++lent_;
    return pipe;
  }

  // Takes back the pipe, if there is one, and discards what it holds.
  void Reclaim(std::optional<Pipe>& pipe) {
    if (!pipe) return;
    --lent_;
    if (pipe->held == 0 && spare_.size() < kMaxSpare) spare_.push_back(std::move(*pipe));
    pipe.reset();
  }

 private:
  static constexpr std::size_t kMaxLent = 32;
  static constexpr std::size_t kMaxSpare = 8;

  bool Grow() {
    int ends[2];
    if (lent_ == kMaxLent || pipe2(ends, O_NONBLOCK | O_CLOEXEC) != 0) return false;
    fcntl(ends[0], F_SETPIPE_SZ, Pipe::kCapacity);  // A smaller one works too.
    spare_.push_back({Descriptor(ends[0]), Descriptor(ends[1])});
    return true;
  }

  std::vector<Pipe> spare_;
  std::size_t lent_ = 0;
};

}  // namespace keelson::proxy
