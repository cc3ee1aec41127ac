// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/duplex.h"
#include "keelson/http/transport.h"
#include "keelson/http/websocket.h"

namespace keelson::http {

// A client's end of a WebSocket, over any transport that can switch protocols. One thread may
// receive while any others send. A Context that ends leaves it usable. Destroy it to close.
class WebSocketClient {
 public:
  // The headers of a GET that asks for one. `protocols` has commas between them, the best first.
  static Headers Offer(std::string_view protocols);
  // Takes over the connection of the reply to a request with those headers.
  //
  // Internal: the server did not agree, answered the key wrongly, or chose what was not offered.
  // Unimplemented: the transport cannot switch protocols.
  static absl::StatusOr<std::unique_ptr<WebSocketClient>> Open(const Headers& offer, Reply& reply,
                                                               std::size_t max_message_bytes);
  ~WebSocketClient();

  // The one that the server chose.
  const std::string& protocol() const { return protocol_; }

  // Blocks until a whole message has come. Nothing once the server has closed in the normal way.
  // Meanwhile it answers pings, and sends some, so that proxies keep a quiet connection open.
  //
  // These are final:
  // Unavailable: the connection broke, ended with no close frame, or was closed for an error.
  // Internal: a frame is malformed.
  // ResourceExhausted: a message is too long.
  absl::StatusOr<std::optional<std::string>> Receive(const Context& ctx);

  // Sends a binary message, and blocks while the server is behind. If `ctx` ends first, the message
  // may yet arrive, but never a part of it.
  //
  // Unavailable: the server takes no more. Receive tells why.
  absl::Status Send(const Context& ctx, std::string_view message);

 private:
  WebSocketClient(std::unique_ptr<Duplex> duplex, std::string_view protocol,
                  std::size_t max_message_bytes);

  absl::StatusOr<websocket::Frame> ReceiveFrame(const Context& ctx);
  // Never waits: the frame is dropped if others are stuck before it.
  void SendControl(std::string_view frame);
  void End(absl::Status ending, websocket::CloseCode code);

  const std::unique_ptr<Duplex> duplex_;
  const std::string protocol_;
  websocket::MessageReader reader_;
  std::atomic<bool> ended_ = false;
  absl::Status ending_;
};

}  // namespace keelson::http
