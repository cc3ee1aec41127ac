// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "http/messages/message_parser.h"
#include "http/server/websocket.h"
#include "keelson/http/message.h"

namespace keelson::http {

// For a Date header.
std::string CurrentHttpDate();
// Nothing for a stream whose length is not known.
std::optional<std::uint64_t> KnownBodySize(const Response& response);

// Puts one HTTP/1 response into bytes, framed as its request allows.
class ResponseWriter {
 public:
  ResponseWriter() = default;
  ResponseWriter(const MessageHead& head, const Request& request);

  // Whether the request can be answered with a WebSocket.
  bool can_upgrade() const { return !websocket_accept_.empty(); }
  bool upgraded() const { return framing_ == Framing::kWebSocket; }
  // Whether it can be answered with a Tunnel.
  bool can_tunnel() const { return can_tunnel_; }
  bool tunnels() const { return framing_ == Framing::kTunnel; }
  // Whether the client would take a clean close for the end of the body.
  bool ends_at_close() const { return framing_ == Framing::kUntilClose; }

  // Whether another request may follow on the connection.
  bool keep_alive() const { return keep_alive_; }
  void DisableKeepAlive() { keep_alive_ = false; }

  // Appends the head and the body. Returns whether the response's stream is to follow.
  bool Start(const Response& response, std::string& out);
  // Makes a piece of the body of all that `out` has from `start` on.
  void FramePiece(std::size_t start, std::string& out) const;
  void AppendEnd(websocket::CloseCode code, std::string& out) const;

 private:
  enum class Framing { kNoBody, kLength, kChunks, kUntilClose, kWebSocket, kTunnel };

  Framing ChooseFraming(const Response& response) const;
  void AppendHead(const Response& response, std::string& out) const;

  bool http_1_1_ = true;
  bool head_only_ = false;
  bool keep_alive_ = false;
  bool can_tunnel_ = false;
  std::string websocket_accept_;
  Framing framing_ = Framing::kNoBody;
  websocket::Opcode opcode_ = websocket::Opcode::kText;
};

}  // namespace keelson::http
