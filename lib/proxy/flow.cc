// SPDX-License-Identifier: Apache-2.0
#include "proxy/flow.h"

#include <fcntl.h>

#include <cerrno>

namespace keelson::proxy {
namespace {

// Below this, copying costs less than a pipe does.
constexpr ssize_t kCopySize = 16 << 10;
constexpr int kReadsPerTurn = 8;

ssize_t SpliceSome(int from, int to, std::size_t size) {
  return splice(from, nullptr, to, nullptr, size, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
}

}  // namespace

void Flow::Pump() {
  for (int reads = 0; !ended_ && Flush() && from_.HasAny(EPOLLIN); ++reads) {
    if (reads == kReadsPerTurn) return from_.Yield();
    if (!bulk_ || !Splice()) Copy();
  }
}

template <typename Write>
std::size_t Flow::Deliver(std::size_t size, Write write) {
  std::size_t sent = 0;
  while (sent < size && to_.HasAny(EPOLLOUT) && !to_.HasAny(EPOLLERR)) {
    if (const ssize_t count = write(sent); count > 0) {
      sent += count;
    } else if (errno == EAGAIN) {
      to_.Clear(EPOLLOUT);
    } else {
      to_.Set(EPOLLERR);
    }
  }
  return sent;
}

std::size_t Flow::Send(std::string_view bytes) {
  const std::size_t sent = Deliver(bytes.size(), [&](std::size_t offset) {
    return send(to_.get(), bytes.data() + offset, bytes.size() - offset, MSG_NOSIGNAL);
  });
  // What has no receiver is dropped, or a sender that blocks would never read the last reply.
  return to_.HasAny(EPOLLERR) ? bytes.size() : sent;
}

bool Flow::Flush() {
  if (pipe_) {
    pipe_->held -= Deliver(pipe_->held, [this](std::size_t offset) {
      return SpliceSome(pipe_->reading.get(), to_.get(), pipe_->held - offset);
    });
    if (pipe_->held == 0 || to_.HasAny(EPOLLERR)) loop_.pipes().Reclaim(pipe_);
  } else if (!unsent_.empty()) {
    unsent_.erase(0, Send(unsent_));
    if (unsent_.empty()) unsent_.shrink_to_fit();
  }
  return !pipe_ && unsent_.empty();
}

bool Flow::Splice() {
  if (to_.HasAny(EPOLLERR)) return false;
  pipe_ = loop_.pipes().Take();
  if (!pipe_) return false;
  const ssize_t count = SpliceSome(from_.get(), pipe_->writing.get(), Pipe::kCapacity);
  if (count > 0) {
    pipe_->held = count;
    bulk_ = count >= kCopySize;
    return true;
  }
  const bool empty = count < 0 && errno == EAGAIN;
  if (count < 0 && errno == ECONNRESET) from_.Set(EPOLLERR);
  loop_.pipes().Reclaim(pipe_);
  // splice() stops at urgent data as it does at the end. Only recv() can tell them apart.
  if (!empty || !ShortReadDrains()) return false;
  from_.Clear(EPOLLIN);
  return true;
}

void Flow::Copy() {
  char* const buffer = loop_.buffer().data();
  const ssize_t count = recv(from_.get(), buffer, kCopySize, 0);
  if (count > 0) {
    bulk_ = count == kCopySize;
    if (!bulk_ && ShortReadDrains()) from_.Clear(EPOLLIN);
    const std::string_view bytes(buffer, count);
    unsent_ = bytes.substr(Send(bytes));
  } else if (count < 0 && errno == EAGAIN) {
    from_.Clear(EPOLLIN);
  } else {
    if (count < 0) from_.Set(EPOLLERR);
    shutdown(to_.get(), SHUT_WR);
    ended_ = true;
  }
}

}  // namespace keelson::proxy
