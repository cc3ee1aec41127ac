// SPDX-License-Identifier: Apache-2.0
//
// RFC 6455's handshake and frames, for either side, with no I/O and no extensions. Text is not
// checked to be UTF-8. A client uses keelson/http/websocket_client.h, which is built on this. A
// server that only sends uses Response::websocket; one that also receives, Accept.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"
#include "keelson/http/tunnel.h"

namespace keelson::http::websocket {

enum class Opcode { kContinuation = 0, kText = 1, kBinary = 2, kClose = 8, kPing = 9, kPong = 10 };
enum class CloseCode { kNormal = 1000, kGoingAway = 1001, kProtocolError = 1002, kTooBig = 1009 };
// A client masks its frames, and a server does not.
enum class Sender { kClient, kServer };

// The Sec-WebSocket-Accept that answers a Sec-WebSocket-Key.
std::string AcceptValue(std::string_view key);
// Likewise, but empty if the request is no valid opening handshake.
std::string AcceptValue(const Request& request);

// The 101 after which `tunnel` reads and writes frames; 400 for what is no valid handshake.
// `protocol` is the one chosen of those in Sec-WebSocket-Protocol, or empty.
Response Accept(const Request& request, std::string_view protocol, std::unique_ptr<Tunnel> tunnel);

// Appends a whole message, or a control frame of at most 125 bytes.
void AppendFrame(std::string& out, Opcode opcode, std::string_view payload,
                 Sender sender = Sender::kServer);
void AppendClose(std::string& out, CloseCode code, Sender sender = Sender::kServer);
// What a server puts before the payload of a whole message.
std::string MessagePrefix(Opcode opcode, std::size_t payload_bytes);

struct Frame {
  Opcode opcode;
  bool last = true;  // Of its message.
  std::string payload;
};

// Takes a frame from the front of `in`, if it is all there.
//
// InvalidArgument: it is malformed, and the message says how.
// ResourceExhausted: its head announces a payload of over `max_bytes`.
absl::StatusOr<std::optional<Frame>> TakeFrame(std::string_view& in, Sender sender,
                                               std::size_t max_bytes);

// Makes whole messages of one side's bytes, however they are cut. It holds what it was fed and has
// not given back, so call Next until that has nothing.
class MessageReader {
 public:
  MessageReader(Sender sender, std::size_t max_message_bytes)
      : sender_(sender), max_bytes_(max_message_bytes) {}

  void Feed(std::string_view bytes);
  // The next message or control frame; nothing if more bytes are needed. Errors are TakeFrame's,
  // also for fragments that are out of order or too long together. It is of no use after one.
  absl::StatusOr<std::optional<Frame>> Next();
  // After Next has had nothing: whether it holds a part of a frame or of a message.
  bool midway() const { return taken_ < in_.size() || started_.has_value(); }

 private:
  absl::Status Join(Frame fragment);

  Sender sender_;
  std::size_t max_bytes_;
  std::string in_;
  std::size_t taken_ = 0;
  std::optional<Frame> started_;
};

}  // namespace keelson::http::websocket
