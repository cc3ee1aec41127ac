// SPDX-License-Identifier: Apache-2.0
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proxy/listeners.h"

namespace keelson::proxy {
namespace {

// The two ends of a client's datagram. A reply must leave from the address that the datagram came
// to, or NAT would not know it for one; a wildcard socket has to be told which that was.
class ReturnPath {
 public:
  ssize_t Receive(int socket, std::span<char> buffer) {
    iovec part{buffer.data(), buffer.size()};
    msghdr message = Message(part);
    const ssize_t size = recvmsg(socket, &message, 0);
    if (size < 0) return size;
    client_.size = message.msg_namelen;
    control_size_ = message.msg_controllen;
    if (cmsghdr* header = CMSG_FIRSTHDR(&message)) LeaveInterfaceToRouting(*header);
    return size;
  }

  void Reply(int socket, std::span<char> datagram) {
    iovec part{datagram.data(), datagram.size()};
    const msghdr message = Message(part);
    sendmsg(socket, &message, 0);
  }

  IpPort client() const { return ToIpPort(client_); }

 private:
  static void LeaveInterfaceToRouting(cmsghdr& header) {
    const std::size_t offset = header.cmsg_level == IPPROTO_IP
                                   ? offsetof(in_pktinfo, ipi_ifindex)
                                   : offsetof(in6_pktinfo, ipi6_ifindex);
    std::memset(CMSG_DATA(&header) + offset, 0, sizeof(int));
  }

  msghdr Message(iovec& part) {
    return {.msg_name = client_.data(),
            .msg_namelen = client_.size,
            .msg_iov = &part,
            .msg_iovlen = 1,
            .msg_control = control_.data(),
            .msg_controllen = control_size_};
  }

  SocketAddress client_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(in6_pktinfo))> control_{};
  std::size_t control_size_ = control_.size();
};

class UdpListener final : public Listener {
 public:
  UdpListener(Loop& home, Forwarder& forwarder, const Destination& to, absl::Duration timeout)
      : Listener(home, forwarder, to), timeout_(timeout) {}

  void OnReady() override;
  void Retire() override;

 private:
  class Session;

  // Null if there are too many, or the client is not served.
  Session* SessionOf(const ReturnPath& path);

  const absl::Duration timeout_;
  absl::flat_hash_map<IpPort, Session*> sessions_;
};

class UdpListener::Session final : public Job {
 public:
  Session(Loop& home, UdpListener& listener, const ReturnPath& path, Quota::Share share)
      : Job(home),
        listener_(listener),
        path_(path),
        share_(std::move(share)),
        route_{listener.key_, path.client().ip} {
    SetTimer(used_ + listener_.timeout_);
  }

  void Forward(std::span<const char> datagram) {
    used_ = loop().Now();
    while (backend_.is_open() || listener_.forwarder_.Dial(Protocol::kUdp, route_, backend_)) {
      if (send(backend_.get(), datagram.data(), datagram.size(), 0) >= 0 || !IsUnreachable())
        return;
      backend_.Close();
    }
    Retire();
  }

  void OnReady() override {
    const std::span<char> buffer = loop().buffer();
    for (int i = 0; i < kClientsPerTurn; ++i) {
      if (!backend_.is_open()) return;
      if (const ssize_t size = recv(backend_.get(), buffer.data(), buffer.size(), 0); size >= 0) {
        used_ = loop().Now();
        route_.tried.erase(route_.tried.begin(), route_.tried.end() - 1);  // It has found one.
        path_.Reply(listener_.socket_.get(), buffer.first(size));
      } else if (errno == EAGAIN) {
        return;
      } else if (IsUnreachable()) {
        return backend_.Close();  // The next datagram picks another.
      }
    }
    backend_.Yield();
  }

  // A client that never pauses must not keep a backend that has left.
  void OnTime() override {
    const absl::Time end = used_ + listener_.timeout_;
    if (end <= loop().Now() ||
        !listener_.forwarder_.balancer().Has(*route_.key, route_.tried.back())) {
      return Retire();
    }
    SetTimer(end);
  }

  void Retire() override {
    listener_.sessions_.erase(path_.client());
    Job::Retire();
  }

 private:
  static bool IsUnreachable() {
    return errno == ECONNREFUSED || errno == EHOSTUNREACH || errno == ENETUNREACH;
  }

  UdpListener& listener_;
  ReturnPath path_;
  const Quota::Share share_;
  Route route_;
  absl::Time used_ = loop().Now();
  Watched backend_{*this};
};

void UdpListener::OnReady() {
  const std::span<char> buffer = loop().buffer();
  for (int i = 0; i < kClientsPerTurn; ++i) {
    ReturnPath path;
    if (const ssize_t size = path.Receive(socket_.get(), buffer); size >= 0) {
      if (Session* session = SessionOf(path)) session->Forward(buffer.first(size));
    } else if (errno == EAGAIN) {
      return;
    }
  }
  socket_.Yield();
}

UdpListener::Session* UdpListener::SessionOf(const ReturnPath& path) {
  const IpPort client = path.client();
  if (const auto found = sessions_.find(client); found != sessions_.end()) return found->second;
  if (!to_.Serves(client.ip)) return nullptr;
  Quota::Share share = forwarder_.Admit(Protocol::kUdp);
  if (share == nullptr) return nullptr;
  return sessions_[client] = &loop().Add<Session>(*this, path, std::move(share));
}

void UdpListener::Retire() {
  for (const auto& [client, session] : std::exchange(sessions_, {})) session->Retire();
  Listener::Retire();
}

}  // namespace

absl::StatusOr<Job*> ServeUdp(Loop& loop, Forwarder& forwarder, const Destination& to,
                              Descriptor socket, absl::Duration session_timeout) {
  return loop.Add<UdpListener>(forwarder, to, session_timeout).Listen(std::move(socket));
}

}  // namespace keelson::proxy
