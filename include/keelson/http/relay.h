// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"
#include "keelson/http/socket_transport.h"
#include "keelson/http/url.h"

namespace keelson::http {

class Notifier;

// Passes requests on to other servers, and gives their answers as responses that a handler can
// return. It dials just the addresses that it is given, anew for each request. Thread-safe.
class Relay {
 public:
  struct Backend {
    // IP addresses, as LookUpAddresses gives them, which are tried in order. Not empty.
    std::vector<HostPort> addresses;
    // For errors, for TLS, and for a request that has no Host.
    HostPort name;
    std::optional<ClientTlsOptions> tls;
  };

  // Each request holds its thread until the head comes, so `max_waiting` bounds those.
  explicit Relay(std::size_t max_waiting);

  // Blocks until the response's head has come. The rest is a stream, or after a 101 a Tunnel, which
  // holds no thread while it waits, closes the connection when destroyed, and may outlive the
  // relay. The response has no hop-by-hop headers; drop the request's before adding any of your
  // own.
  //
  // InvalidArgument: the request cannot be put on the wire.
  // ResourceExhausted: too many requests are waiting.
  // Cancelled, DeadlineExceeded: `ctx` ended first.
  // Unavailable: any other failure.
  absl::StatusOr<Response> Send(const Context& ctx, const Backend& backend, Request request);

 private:
  const std::size_t max_waiting_;
  std::atomic<std::size_t> waiting_ = 0;
  const std::shared_ptr<Notifier> notifier_;
};

// The IP addresses of a host, IPv4 first, to be judged before they are dialled. For a name it
// blocks, and cannot be interrupted.
//
// Unavailable: it has none.
absl::StatusOr<std::vector<HostPort>> LookUpAddresses(const HostPort& where);

// Drops the headers that concern one connection alone. If `upgrades`, those that say so stay.
void DropHopByHopHeaders(Headers& headers, bool upgrades);

}  // namespace keelson::http
