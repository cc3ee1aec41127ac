// SPDX-License-Identifier: Apache-2.0
#include <cerrno>
#include <utility>

#include "proxy/flow.h"
#include "proxy/listeners.h"

namespace keelson::proxy {
namespace {

// What a connection starts from.
struct Arrival {
  Quota::Share share;
  Descriptor socket;
  Route route;
};

class TcpConnection final : public Job {
 public:
  static void Start(Loop& home, Forwarder& forwarder, Arrival arrival) {
    auto& connection = home.Add<TcpConnection>(forwarder, arrival);
    if (connection.client_.Open(std::move(arrival.socket), Flow::kEvents).ok()) {
      return connection.Dial();
    }
    forwarder.CountOverload();
    connection.Retire();
  }

  TcpConnection(Loop& home, Forwarder& forwarder, Arrival& arrival)
      : Job(home),
        forwarder_(forwarder),
        share_(std::move(arrival.share)),
        route_(std::move(arrival.route)) {}

  void OnReady() override {
    if (!connected_) {
      if (backend_.HasAny(EPOLLERR)) return Dial();
      if (!backend_.HasAny(EPOLLOUT)) return;
      connected_ = true;
      CancelTimer();
    }
    requests_.Pump();
    replies_.Pump();
    if (requests_.finished() && replies_.finished()) Retire();
  }

  void OnTime() override { Dial(); }

 private:
  void Dial() {
    if (!forwarder_.Dial(Protocol::kTcp, route_, backend_)) return Retire();
    SetTimer(loop().Now() + absl::Seconds(1 << (route_.tried.size() - 1)));
  }

  Forwarder& forwarder_;
  const Quota::Share share_;
  Route route_;
  bool connected_ = false;
  Watched client_{*this};
  Watched backend_{*this};
  Flow requests_{loop(), client_, backend_};
  Flow replies_{loop(), backend_, client_};
};

class TcpListener final : public Listener {
 public:
  using Listener::Listener;

  void OnReady() override {
    for (int i = 0; i < kClientsPerTurn; ++i) {
      SocketAddress peer;
      Descriptor accepted(
          accept4(socket_.get(), peer.data(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
      if (accepted.valid()) {
        starved_ = false;
        HandOver(std::move(accepted), ToIpPort(peer).ip);
      } else if (errno == EAGAIN) {
        return;
      } else if (errno != ECONNABORTED) {
        // Descriptors are short. The client waits in the backlog, and no event says when to retry.
        if (!std::exchange(starved_, true)) forwarder_.CountOverload();
        return SetTimer(loop().Now() + absl::Milliseconds(50));
      }
    }
    socket_.Yield();
  }

 private:
  void HandOver(Descriptor accepted, const IpAddress& client) {
    if (!to_.Serves(client)) return;
    Arrival arrival{forwarder_.Admit(Protocol::kTcp), std::move(accepted), {key_, client}};
    if (arrival.share == nullptr) return;
    Loop& home = forwarder_.NextLoop();
    if (&home == &loop()) return TcpConnection::Start(home, forwarder_, std::move(arrival));
    home.Post(std::packaged_task<void()>(
        [&home, &forwarder = forwarder_, moved = std::move(arrival)]() mutable {
          TcpConnection::Start(home, forwarder, std::move(moved));
        }));
  }

  bool starved_ = false;
};

}  // namespace

absl::StatusOr<Job*> ServeTcp(Loop& loop, Forwarder& forwarder, const Destination& to,
                              Descriptor socket) {
  return loop.Add<TcpListener>(forwarder, to).Listen(std::move(socket));
}

}  // namespace keelson::proxy
