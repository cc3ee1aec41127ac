// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/loop.h"

namespace keelson::proxy {

// One direction of a TCP connection. Small messages pass through the loop's buffer, and bulk
// through a borrowed pipe. It keeps only what the receiver has not yet taken, and reads no more
// until that is gone.
class Flow {
 public:
  // What both sockets must be watched for.
  static constexpr std::uint32_t kEvents = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI;

  Flow(Loop& loop, Watched& from, Watched& to) : loop_(loop), from_(from), to_(to) {}
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow() { loop_.pipes().Reclaim(pipe_); }

  void Pump();
  // The sender's end has been passed on, or the receiver is gone.
  bool finished() const { return ended_ || to_.HasAny(EPOLLERR); }

 private:
  // Whether nothing is held any more.
  bool Flush();
  // Calls `write` with the offset reached until `size` bytes are gone or the receiver is full, and
  // returns how many are gone.
  template <typename Write>
  std::size_t Deliver(std::size_t size, Write write);
  std::size_t Send(std::string_view bytes);
  // False if Copy has to do it.
  bool Splice();
  void Copy();
  // Whether a read that falls short has emptied the socket, so that more would be a new event.
  bool ShortReadDrains() const { return !from_.HasAny(EPOLLRDHUP | EPOLLPRI | EPOLLERR); }

  Loop& loop_;
  Watched& from_;
  Watched& to_;
  std::string unsent_;
  std::optional<Pipe> pipe_;
  bool bulk_ = false;
  bool ended_ = false;
};

}  // namespace keelson::proxy
