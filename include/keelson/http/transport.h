// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/http/message.h"

namespace keelson::http {

class Duplex;

// A response as a client receives it. For one thread at a time; destroy it to hang up.
class Reply {
 public:
  virtual ~Reply() = default;

  virtual int status() const = 0;
  virtual const Headers& headers() const = 0;

  // Blocks until some of the body has come, and appends it to `out`. False at the end.
  //
  // Cancelled, DeadlineExceeded: `ctx` ended first; the reply is then of no more use.
  // Unavailable: the connection broke.
  virtual absl::StatusOr<bool> Read(const Context& ctx, std::string& out) = 0;

  // The rest of the body. ResourceExhausted: it is longer than `max_bytes`.
  absl::StatusOr<std::string> ReadAll(const Context& ctx, std::size_t max_bytes = 1 << 30);

  // After a 101, gives the connection, once. It may outlive the reply. Null for any other status,
  // and from a transport that cannot switch protocols. A reply that wraps another must pass it on.
  virtual std::unique_ptr<Duplex> TakeDuplex();
};

// Carries requests to one server. Thread-safe. It follows no redirect, and never sends a request
// twice unless its method is GET or HEAD and it asks for no upgrade.
class Transport {
 public:
  virtual ~Transport() = default;

  // Blocks until the response's headers have come. Any HTTP status is a success here.
  //
  // Unavailable: the request was not sent, so it is safe to send again.
  // Unknown: the connection broke, and the server may have acted on the request.
  // FailedPrecondition: TLS failed, as when the server's certificate is not trusted.
  // InvalidArgument: the target or a header holds a character that HTTP forbids.
  // Cancelled, DeadlineExceeded: `ctx` ended first.
  virtual absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, Request request) = 0;

  // The server's host and port as its URL has them, to label metrics. Empty if there is no URL.
  virtual std::string host() const { return {}; }
};

// Calls `handler` directly, on the caller's thread.
std::shared_ptr<Transport> MakeInProcessTransport(std::shared_ptr<Handler> handler);

}  // namespace keelson::http
