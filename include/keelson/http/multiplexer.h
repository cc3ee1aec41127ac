// SPDX-License-Identifier: Apache-2.0
//
// Many two-way streams over one connection, in the ways that Kubernetes has for exec, attach and
// port-forward.
#pragma once

#include <cstddef>
#include <memory>
#include <stop_token>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/context.h"
#include "keelson/http/duplex.h"
#include "keelson/http/message.h"

namespace keelson::http {

// One of the streams. It must not outlive its Multiplexer. Destroying it closes this direction, and
// drops whatever else comes.
//
// Read is false once the peer has closed its direction of this lane. If the peer resets the lane or
// the connection ends instead, Read gives what has come and then Unavailable.
class Lane : public Duplex {
 public:
  // Those that the peer opened it with. A channel has none.
  virtual const Headers& headers() const = 0;

  // Is stopped when the peer resets the lane.
  virtual std::stop_token reset() const = 0;

  // Queues the end of this direction. On a channel, the peer is not told.
  virtual void Finish() = 0;

  // Queues and flushes a piece at a time, until `ctx` ends.
  absl::Status Write(const Context& ctx, std::string_view bytes);
};

enum class Framing {
  kSpdyClient,
  kSpdyServer,
  // The rest are for a WebSocket's server. In this one, the messages together are SPDY's bytes.
  kSpdyInWebSocket,
  // The first byte of a message is its channel. The message {255, N} closes the channel N.
  kChannels,
  // The first is the channel's digit, and the rest is base64.
  kBase64Channels,
};

// Thread-safe. There is no flow control but the connection's: while 64 KiB of a lane are unread,
// nothing more is read for any lane.
class Multiplexer {
 public:
  // Any more that a peer opens are refused.
  static constexpr std::size_t kMaxLanes = 512;

  // `connection` must outlive it. A framing with channels has `channels` of them, from 0 on.
  static std::unique_ptr<Multiplexer> Create(Duplex& connection, Framing framing,
                                             std::size_t channels = 0);

  // Closes a WebSocket.
  virtual ~Multiplexer() = default;

  // Reads the connection, until the peer ends it, which is a success. Call it once, on a thread of
  // its own: no lane gets anything without it, and none works after it.
  //
  // InvalidArgument, ResourceExhausted: a frame is malformed, or a message is over 32 MiB.
  virtual absl::Status Run(const Context& ctx) = 0;

  // Blocks for the next lane that the peer has opened; with channels, gives each in order.
  //
  // Unavailable: Run has ended.
  virtual absl::StatusOr<std::unique_ptr<Lane>> Accept(const Context& ctx) = 0;

  // Only for kSpdyClient. Blocks until the peer has agreed.
  //
  // Unavailable: it refused, or Run has ended.
  virtual absl::StatusOr<std::unique_ptr<Lane>> Open(const Context& ctx,
                                                     const Headers& headers) = 0;
};

}  // namespace keelson::http
