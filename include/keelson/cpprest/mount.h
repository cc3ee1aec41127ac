// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "keelson/base/logger.h"
#include "keelson/http/message.h"

namespace web::http::experimental::listener {
class http_listener;  // NOLINT(readability-identifier-naming)
}

namespace keelson::cpprest {

struct MountOptions {
  // 413 beyond it, though only once cpprestsdk has taken the whole body into memory.
  std::size_t max_body_bytes = 3 << 20;
  // Calls to Handler::Handle at one time; open streams do not count. 429 beyond it. Threads are
  // started as they are needed, up to a few more than this.
  std::size_t max_requests_in_flight = 200;
  // For what handlers and streams throw.
  Logger logger;
};

// Serves a Handler on a program's own http_listener. The handler runs on this object's threads,
// not on cpprestsdk's, and sees targets without the listener's path.
//
// cpprestsdk sets the limits: there is no WebSocket and no client certificate, a header that a
// request repeats arrives joined with commas, and a stream whose client has left lasts until it
// next has something to send.
//
// Thread-safe. One that was moved from may only be assigned to or destroyed.
class Mount {
 public:
  // Takes the requests that `listener` has no method handler for. Call it before opening the
  // listener, and stop it before closing that, which would wait for the open streams.
  //
  // InvalidArgument: there is no handler, or a limit is zero.
  static absl::StatusOr<Mount> Create(web::http::experimental::listener::http_listener& listener,
                                      std::shared_ptr<http::Handler> handler,
                                      const MountOptions& options = {});

  Mount(Mount&& other) noexcept = default;
  Mount& operator=(Mount&& other) noexcept;
  ~Mount();  // Stops.

  // Ends the handlers' context, waits for them to return, and lets go of the handler. A stream that
  // is waiting ends as if it were complete; one with more to send is broken off. Later requests get
  // 503. Do not call it from a handler or a stream.
  void Stop();

 private:
  class Impl;
  explicit Mount(std::shared_ptr<Impl> impl);

  std::shared_ptr<Impl> impl_;  // Shared with the listener.
};

}  // namespace keelson::cpprest
