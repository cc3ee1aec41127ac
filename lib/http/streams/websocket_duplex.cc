// SPDX-License-Identifier: Apache-2.0
#include "http/streams/websocket_duplex.h"

#include "keelson/base/status_macros.h"

namespace keelson::http {

// Kubernetes' own limit. The Python client sends each write, such as an archive, as one message.
constexpr std::size_t kMaxClientMessageBytes = 32 << 20;

WebSocketDuplex::WebSocketDuplex(Duplex& connection, websocket::Opcode opcode)
    : connection_(connection),
      opcode_(opcode),
      reader_(websocket::Sender::kClient, kMaxClientMessageBytes) {}

WebSocketDuplex::~WebSocketDuplex() {
  std::string frame;
  websocket::AppendClose(frame, close_code_);
  connection_.Queue(frame);
  connection_.Flush(Context().WithTimeout(absl::ZeroDuration())).IgnoreError();
}

absl::StatusOr<bool> WebSocketDuplex::Read(const Context& ctx, std::string& out) {
  using websocket::Opcode;
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(const std::optional<websocket::Frame> frame, ReadFrame(ctx));
    if (!frame || frame->opcode == Opcode::kClose) return false;
    if (frame->opcode == Opcode::kPing) {
      QueueFrame(Opcode::kPong, frame->payload);
      KEELSON_RETURN_IF_ERROR(Flush(ctx));
    } else if (frame->opcode != Opcode::kPong && !frame->payload.empty()) {
      out += frame->payload;
      return true;
    }
  }
}

void WebSocketDuplex::QueueFrame(websocket::Opcode opcode, std::string_view payload) {
  std::string frame;
  websocket::AppendFrame(frame, opcode, payload);
  connection_.Queue(frame);
}

absl::StatusOr<std::optional<websocket::Frame>> WebSocketDuplex::ReadFrame(const Context& ctx) {
  for (std::string piece;; piece.clear()) {
    absl::StatusOr<std::optional<websocket::Frame>> frame = reader_.Next();
    if (!frame.ok()) {
      close_code_ = absl::IsResourceExhausted(frame.status())
                        ? websocket::CloseCode::kTooBig
                        : websocket::CloseCode::kProtocolError;
    }
    if (!frame.ok() || frame->has_value()) return frame;
    KEELSON_ASSIGN_OR_RETURN(const bool more, connection_.Read(ctx, piece));
    if (!more) return std::nullopt;
    reader_.Feed(piece);
  }
}

}  // namespace keelson::http
