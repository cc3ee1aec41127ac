// SPDX-License-Identifier: Apache-2.0
#include "http/sockets.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/check.h"

namespace keelson::test {
namespace {

constexpr std::size_t kRawReadSize = 64 << 10;

sockaddr_in Loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

RawSocket::RawSocket(Adopt /*unused*/, int descriptor) : descriptor_(descriptor) {
  const timeval minute{.tv_sec = 60};
  const int on = 1;
  setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &minute, sizeof(minute));
  setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &minute, sizeof(minute));
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

RawSocket::RawSocket() : RawSocket(Adopt{}, socket(AF_INET, SOCK_STREAM, 0)) {}
RawSocket::RawSocket(std::uint16_t port) : RawSocket() { REQUIRE(Connect(port)); }
RawSocket::~RawSocket() { close(descriptor_); }

bool RawSocket::Connect(std::uint16_t port) {
  const sockaddr_in address = Loopback(port);
  return connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
}

bool RawSocket::Write(std::string_view bytes) {
  return send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void RawSocket::HalfClose() { shutdown(descriptor_, SHUT_WR); }

std::string RawSocket::ReadSome(std::size_t most) {
  std::string bytes(std::min(most, kRawReadSize), '\0');
  const ssize_t count = recv(descriptor_, bytes.data(), bytes.size(), 0);
  timed_out_ = count < 0 && errno == EAGAIN;
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

std::string RawSocket::Read(std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::string more = ReadSome(size - bytes.size());
    if (more.empty()) break;
    bytes += more;
  }
  return bytes;
}

std::string RawSocket::ReadThrough(std::string_view end) {
  std::string bytes;
  while (!bytes.ends_with(end)) {
    const std::string more = ReadSome(1);
    if (more.empty()) break;
    bytes += more;
  }
  return bytes;
}

std::string RawSocket::ReadToEnd() {
  const std::string bytes = Read(std::string::npos);
  return timed_out_ ? bytes + "(still open)" : bytes;
}

void RawSocket::Relay(RawSocket& other, const std::atomic<bool>* severed) {
  pollfd both[] = {{.fd = descriptor_, .events = POLLIN},
                   {.fd = other.descriptor_, .events = POLLIN}};
  while (poll(both, 2, 60'000) > 0 && (severed == nullptr || !*severed)) {
    const bool outward = both[0].revents != 0;
    const std::string bytes = (outward ? *this : other).ReadSome(kRawReadSize);
    if (bytes.empty() || !(outward ? other : *this).Write(bytes)) return;
  }
}

RawServer::RawServer(std::vector<Script> scripts) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  REQUIRE(bind(listening_.descriptor_, generic, size) == 0);
  REQUIRE(listen(listening_.descriptor_, 8) == 0);
  REQUIRE(getsockname(listening_.descriptor_, generic, &size) == 0);
  port_ = ntohs(address.sin_port);
  thread_ = std::jthread([this, all = std::move(scripts)] {
    for (const Script& script : all) {
      RawSocket client(RawSocket::Adopt{}, accept(listening_.descriptor_, nullptr, nullptr));
      if (client.descriptor_ < 0) return;
      script(client);
    }
  });
}

RawServer::~RawServer() { shutdown(listening_.descriptor_, SHUT_RDWR); }

std::string RawServer::url(std::string_view scheme) const {
  return std::string(scheme) + "://127.0.0.1:" + std::to_string(port_);
}

const http::Credentials& TestAuthority() {
  static const http::Credentials kAuthority = Ok(http::MakeCertificateAuthority("test"));
  return kAuthority;
}

http::ListenerOptions TlsListenerOptions(const std::vector<std::string>& hosts) {
  return {.credentials = Ok(http::IssueServerCertificate(TestAuthority(), hosts))};
}

std::shared_ptr<http::Transport> TransportTo(const http::Listener& listener) {
  return Ok(http::MakeSocketTransport(
      {.url = listener.url(), .tls = {.authorities = TestAuthority().certificate}}));
}

}  // namespace keelson::test
