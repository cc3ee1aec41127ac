// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/http/duplex.h"
#include "keelson/http/websocket.h"

namespace keelson::http {

// A server's end of a WebSocket. Each Read gives one message, and each Queue sends one. Destruction
// sends the close frame.
class WebSocketDuplex final : public Duplex {
 public:
  // `connection` must outlive it. `opcode` is that of the messages that it sends.
  WebSocketDuplex(Duplex& connection, websocket::Opcode opcode);
  ~WebSocketDuplex() override;

  // It answers pings meanwhile. Errors are also those of websocket::MessageReader.
  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override;
  void Queue(std::string_view message) override { QueueFrame(opcode_, message); }
  absl::Status Flush(const Context& ctx) override { return connection_.Flush(ctx); }
  void MarkBroken() override { close_code_ = websocket::CloseCode::kGoingAway; }

  void QueueFrame(websocket::Opcode opcode, std::string_view payload);

 private:
  // Nothing if the connection ends first.
  absl::StatusOr<std::optional<websocket::Frame>> ReadFrame(const Context& ctx);

  Duplex& connection_;
  const websocket::Opcode opcode_;
  websocket::MessageReader reader_;
  websocket::CloseCode close_code_ = websocket::CloseCode::kNormal;
};

}  // namespace keelson::http
