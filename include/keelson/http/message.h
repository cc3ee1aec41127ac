// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/meta/user.h"

namespace keelson::http {

// Header fields in order. Names compare without regard to case.
class Headers {
 public:
  using Field = std::pair<std::string, std::string>;

  Headers() = default;
  Headers(std::initializer_list<Field> fields) : fields_(fields) {}

  // The first value, or empty.
  std::string_view Get(std::string_view name) const;
  std::vector<std::string_view> GetAll(std::string_view name) const;
  bool Has(std::string_view name) const;
  // Whether a comma-separated header, such as Connection, lists `token` in any case.
  bool HasToken(std::string_view name, std::string_view token) const;

  void Add(std::string_view name, std::string_view value);
  void Set(std::string_view name, std::string_view value);
  void Remove(std::string_view name);

  std::vector<Field>::const_iterator begin() const { return fields_.begin(); }
  std::vector<Field>::const_iterator end() const { return fields_.end(); }

 private:
  std::vector<Field> fields_;
};

// The subject of a client certificate that the transport has verified.
struct PeerCertificate {
  std::string common_name;
  std::vector<std::string> organizations;
  // Which of the trusted certificates vouches for it, as Fingerprints in keelson/http/tls.h gives
  // that; the nearest, if several do.
  std::string authority;
};

struct Request {
  std::string method = "GET";
  // The path and the query as on the wire, still percent-encoded.
  std::string target = "/";
  Headers headers;
  std::string body;

  // Filled in by a server's transport.
  std::string peer_address;
  std::optional<PeerCertificate> peer_certificate;
  // Whom the code that made this request in this process vouches for. It has no form on the wire:
  // no transport sends it, and none that serves a socket sets it.
  std::shared_ptr<const User> caller;
  // The process is short of descriptors. The connection closes after this request, which should be
  // refused if it would last, as a watch does.
  bool crowded = false;
  // How many more requests the transport would have taken at once when this one came.
  std::size_t spare_slots = SIZE_MAX;
};

// A response body that is made as the client takes it, and costs no thread while it waits.
//
// The transport calls Start once and then Read, never two calls at a time and never on an I/O
// thread. It reads again only once the last piece is sent, so a slow client holds one piece. It
// destroys the stream when it ends or the client leaves.
class Stream {
 public:
  struct Next {
    enum Step {
      kMore,   // Read again at once.
      kWait,   // Read again on a wake, or after `timeout` of real time.
      kEnd,    // The body is complete.
      kAbort,  // The body cannot be completed: break it off, so that the client knows.
    };
    Step step;
    absl::Duration timeout = absl::InfiniteDuration();
  };

  virtual ~Stream();

  // Has `action` called when the stream has been destroyed, whatever its type. It must not throw.
  void WhenGone(std::function<void()> action) { when_gone_.push_back(std::move(action)); }

  // `wake` is cheap and never blocks. It may be called from any thread, under any lock, and also
  // after the stream is gone. A wake during a Read causes another Read.
  virtual void Start(std::function<void()> wake) = 0;

  // Appends what is ready, perhaps nothing, to `out`. Whatever the step, that is sent. Over
  // WebSocket, the output of one call is one message.
  virtual Next Read(const Context& ctx, std::string& out) = 0;

 private:
  std::vector<std::function<void()>> when_gone_;
};

// Accepts a request to upgrade to WebSocket: the stream's pieces go out as messages.
struct WebSocketUpgrade {
  bool binary = false;
};

struct Response {
  int status = 200;
  Headers headers;
  // The whole body, or with a stream its first piece.
  std::string body;
  std::unique_ptr<Stream> stream;
  std::optional<WebSocketUpgrade> websocket;
};

// Answers requests. It needs no socket: any transport can serve it.
class Handler {
 public:
  virtual ~Handler() = default;

  // Called on many threads at once, never on an I/O thread, and may block. `ctx` ends when the
  // client leaves or the transport stops.
  virtual Response Handle(const Context& ctx, Request request) = 0;

  // The reply to a request that the transport turns away itself, such as 413 for a body over the
  // limit. `request` has whatever was read of it, and no body. Plain text, unless overridden.
  virtual Response Refuse(const Request& request, int status, std::string_view why);
};

}  // namespace keelson::http
