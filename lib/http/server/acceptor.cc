// SPDX-License-Identifier: Apache-2.0
#include "http/server/acceptor.h"

#include <sys/resource.h>

#include <cerrno>
#include <chrono>
#include <utility>

#include "base/strings.h"
#include "http/server/server_connection.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

constexpr int kAcceptsPerRun = 64;
// How many connections over the limit are kept for long enough to be told so.
constexpr std::size_t kMaxSurplus = 64;
// The socket stays ready while descriptors are short, so awaiting it would spin.
constexpr std::chrono::milliseconds kShortagePause(50);

// A new descriptor has the lowest free number, which so tells how many the process has open. The
// last eighth is kept for short requests, and the last thirty-second for the process's own files.
ServerConnection::Room RoomFor(const Descriptor& accepted) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const auto is_in_last = [&](rlim_t part) {
    return static_cast<rlim_t>(accepted.get()) >= limit.rlim_cur - limit.rlim_cur / part;
  };
  if (is_in_last(32)) return ServerConnection::Room::kNoDescriptors;
  return is_in_last(8) ? ServerConnection::Room::kCrowded : ServerConnection::Room::kPlenty;
}

class Acceptor final : public Task {
 public:
  Acceptor(Service& service, Descriptor socket) : service_(service), socket_(std::move(socket)) {}

  absl::Status Open() {
    KEELSON_ASSIGN_OR_RETURN(watch_, service_.reactor().Add(socket_.get(), weak_from_this()));
    return absl::OkStatus();
  }

  void Run() noexcept override {
    if (watch_ == nullptr) return;
    if (service_.draining()) {
      watch_.reset();
      socket_ = Descriptor();
      service_.Remove(*this);
      return;
    }
    try {
      AcceptSome();
    } catch (...) {  // Memory ran out, or the logger threw.
      Pause();
    }
  }

 private:
  void AcceptSome() {
    for (int i = 0; i < kAcceptsPerRun; ++i) {
      SocketAddress peer;
      Descriptor accepted(
          accept4(socket_.get(), peer.data(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (accepted.valid()) {
        failing_ = false;
        Serve(std::move(accepted), peer);
      } else if (errno == EAGAIN) {
        break;
      } else if (errno != ECONNABORTED) {
        Fail(SystemError(errno));
        return;
      }
    }
    watch_->AwaitInput();
  }

  void Serve(Descriptor accepted, const SocketAddress& peer) {
    const std::size_t open = service_.task_count() - 1;  // All but this one are connections.
    const std::size_t limit = service_.limits().max_connections;
    if (open >= limit && open - limit >= kMaxSurplus) return;
    const auto room = open >= limit ? ServerConnection::Room::kNoConnections : RoomFor(accepted);
    service_.Add(std::make_shared<ServerConnection>(service_, std::move(accepted),
                                                    ToHostPort(peer).ToString(), room));
  }

  void Fail(const absl::Status& cause) {
    if (!std::exchange(failing_, true)) {
      service_.logger().Log(LogLevel::kWarning, "cannot accept connections for now",
                            {{"cause", ToStd(cause.message())}});
    }
    Pause();
  }

  void Pause() { watch_->AwaitTime(std::chrono::steady_clock::now() + kShortagePause); }

  Service& service_;
  Descriptor socket_;
  std::unique_ptr<Reactor::Watch> watch_;
  bool failing_ = false;
};

}  // namespace

absl::Status StartAccepting(Service& service, Descriptor socket) {
  const auto acceptor = std::make_shared<Acceptor>(service, std::move(socket));
  KEELSON_RETURN_IF_ERROR(acceptor->Open());
  service.Add(acceptor);
  return absl::OkStatus();
}

}  // namespace keelson::http
