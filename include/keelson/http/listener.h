// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/logger.h"
#include "keelson/http/message.h"
#include "keelson/http/tls.h"
#include "keelson/http/url.h"

namespace keelson::http {

// What a Listener lets its clients cost. The replies named here are made by Handler::Refuse, and
// each 429 carries Retry-After. Every limit must be above zero. Times are real time.
struct ListenerLimits {
  // 413 beyond it.
  std::size_t max_body_bytes = 3 << 20;
  // The request line and the headers together. 431 beyond it, or beyond 2,000 headers.
  std::size_t max_header_bytes = 1 << 20;
  // The path and the query. 414 beyond it.
  std::size_t max_target_bytes = 256 << 10;
  // What all the half-received requests of over 64 KiB may hold together. 429 beyond it.
  std::size_t max_buffered_bytes = 256 << 20;
  // A longer frame from a client closes its WebSocket with code 1009.
  std::size_t max_websocket_frame_bytes = 64 << 10;

  // Up to 64 connections beyond it are answered with 429; any more are closed at once. The
  // process's limit of descriptors also holds: see Request::crowded.
  std::size_t max_connections = 20'000;
  // Calls to Handler::Handle at one time; open streams do not count. 429 beyond it. Threads are
  // started as they are needed, up to a few more than this.
  std::size_t max_requests_in_flight = 600;

  // The requests, watches included, that an HTTP/2 client may have open on one connection.
  std::size_t max_streams = 1000;
  // How many of them it may withdraw unanswered within ten seconds. Then it is cut off.
  std::size_t max_resets = 1000;

  // For a TLS handshake, and for a request from its first byte to its last. 408 beyond it.
  absl::Duration read_timeout = absl::Seconds(60);
  // How long a client may take none of a response that is ready before it is cut off.
  absl::Duration write_timeout = absl::Seconds(60);
  // How long a connection stays open between requests.
  absl::Duration idle_timeout = absl::Seconds(120);
  // An HTTP/2 client with open requests is pinged after this much silence, and is cut off after as
  // much again.
  absl::Duration ping_interval = absl::Seconds(30);
};

// The paths of the two PEM files that hold Credentials.
struct CredentialFiles {
  std::string certificate;
  std::string key;
};

struct ListenerOptions {
  // HOST:PORT, such as "[::1]:8443". Port 0 picks a free port; no host means every interface.
  std::string address = "127.0.0.1:0";
  // With these it speaks TLS 1.2 and 1.3 only; without, plain HTTP.
  std::optional<Credentials> credentials;
  // PEM certificates. If there are any, clients are asked for a certificate, and one that these
  // have signed becomes Request::peer_certificate. A client with any other certificate, or with
  // none, is served without it.
  std::string client_authorities;
  ListenerLimits limits;
  // For what no handler sees: failed handshakes, exceptions, a shortage of descriptors.
  Logger logger;
  // In place of `credentials`. The files are read again for each new connection, so they may be
  // replaced in any way and order; open connections go on. While they are missing, half written or
  // no pair, the last good pair is presented, and the cause is logged once.
  std::optional<CredentialFiles> credential_files;
  // Gives PEM certificates to trust beside `client_authorities`, perhaps none. A change holds for
  // open connections too. It is called on many threads, for every connection and for every request
  // that has a certificate, and must not block. Text that cannot be read leaves the last in force.
  std::function<std::string()> changing_authorities;
  // Offers HTTP/2 in the TLS handshake. A client that wants an upgrade must choose HTTP/1.1.
  bool http2 = true;
};

// Serves a Handler on a TCP port, over HTTP/1.1, HTTP/2 and WebSocket, with threads of its own.
//
// A handler that throws gets its client a 500, and a stream that throws is broken off.
// The listener frames each response itself: it ignores a handler's Content-Length and
// Transfer-Encoding, and turns control characters in header values into spaces.
//
// Thread-safe. One that was moved from may only be assigned to or destroyed.
class Listener {
 public:
  // Returns once the port accepts connections.
  //
  // InvalidArgument: the address, the credentials or a limit cannot be used.
  // NotFound, PermissionDenied: one of `credential_files` cannot be read.
  // Unavailable: the address cannot be bound, as when it is in use.
  static absl::StatusOr<Listener> Create(std::shared_ptr<Handler> handler,
                                         const ListenerOptions& options = {});

  Listener(Listener&&) noexcept;
  Listener& operator=(Listener&&) noexcept;
  ~Listener();  // Stops.

  // The IP address and the port that were bound.
  const HostPort& address() const;
  // Such as "https://127.0.0.1:8443". It names loopback if every interface was bound.
  std::string url() const;

  // Closes the port, ends the handlers' context, waits for them to return, and joins the threads.
  // A stream that is waiting ends as if it were complete; one with more to send is broken off.
  // Do not call it from a handler or a stream.
  void Stop();

  // Closes the port, lets the requests that have begun be answered, and then stops; at once when
  // `ctx` ends. Clients are told to go elsewhere, and a request that crosses the word is answered
  // too. A stream that is waiting ends as if it were complete, a SizedStream is broken off after a
  // second of silence, and a tunnel at once.
  void Drain(const Context& ctx);

 private:
  class Impl;
  explicit Listener(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace keelson::http
