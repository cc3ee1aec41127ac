// SPDX-License-Identifier: Apache-2.0
//
// Bare loopback sockets, for playing a client or a server that a real one would not be.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "keelson/http/listener.h"
#include "keelson/http/socket_transport.h"

namespace keelson::test {

// Its calls block, for a minute at most.
class RawSocket {
 public:
  RawSocket();  // Not connected.
  explicit RawSocket(std::uint16_t port);
  RawSocket(const RawSocket&) = delete;
  RawSocket& operator=(const RawSocket&) = delete;
  ~RawSocket();

  bool Connect(std::uint16_t port);
  bool Write(std::string_view bytes);
  void HalfClose();

  // These give less if the connection ends first.
  std::string Read(std::size_t size);
  std::string ReadThrough(std::string_view end);
  std::string ReadHead() { return ReadThrough("\r\n\r\n"); }
  // If the peer never closes, the text ends with "(still open)".
  std::string ReadToEnd();

  // Copies bytes both ways until either side closes, or something comes once it is `severed`.
  void Relay(RawSocket& other, const std::atomic<bool>* severed = nullptr);

 private:
  friend class RawServer;
  struct Adopt {};
  RawSocket(Adopt, int descriptor);

  std::string ReadSome(std::size_t most);

  int descriptor_;
  bool timed_out_ = false;
};

// Runs one script for each connection, in order, on a thread.
class RawServer {
 public:
  using Script = std::function<void(RawSocket&)>;

  explicit RawServer(std::vector<Script> scripts);
  ~RawServer();

  std::string url(std::string_view scheme = "http") const;

 private:
  RawSocket listening_;
  std::uint16_t port_ = 0;
  std::jthread thread_;
};

// One authority for all tests, and options for a TLS listener that it vouches for as `hosts`.
const http::Credentials& TestAuthority();
http::ListenerOptions TlsListenerOptions(const std::vector<std::string>& hosts = {"127.0.0.1"});

// A transport to `listener` that trusts the test authority.
std::shared_ptr<http::Transport> TransportTo(const http::Listener& listener);

}  // namespace keelson::test
