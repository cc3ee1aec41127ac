// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/websocket_client.h"

#include <openssl/rand.h>

#include <array>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

// Proxies commonly close a connection that has been quiet for a minute.
constexpr absl::Duration kWebSocketPingInterval = absl::Seconds(20);

std::string ClientFrame(websocket::Opcode opcode, std::string_view payload) {
  std::string frame;
  websocket::AppendFrame(frame, opcode, payload, websocket::Sender::kClient);
  return frame;
}

absl::Status CheckWebSocketAnswer(const Headers& offer, const Reply& reply) {
  const Headers& answer = reply.headers();
  if (reply.status() != 101 || !answer.HasToken("Upgrade", "websocket")) {
    return absl::InternalError(
        Cat("the server answered ", reply.status(), " and did not switch to WebSocket"));
  }
  if (answer.Get("Sec-WebSocket-Accept") !=
      websocket::AcceptValue(offer.Get("Sec-WebSocket-Key"))) {
    return absl::InternalError("the server's Sec-WebSocket-Accept does not match the key");
  }
  const std::string_view offered = offer.Get("Sec-WebSocket-Protocol");
  const std::string_view chosen = answer.Get("Sec-WebSocket-Protocol");
  if (chosen.empty() ? !offered.empty() : !offer.HasToken("Sec-WebSocket-Protocol", chosen)) {
    return absl::InternalError(Cat("the server chose the WebSocket protocol ",
                                   Quote(Abbreviate(chosen)), ", and not one of ", Quote(offered)));
  }
  if (answer.Has("Sec-WebSocket-Extensions")) {
    return absl::InternalError("the server chose a WebSocket extension, and none was offered");
  }
  return absl::OkStatus();
}

// What the payload of a close frame says.
absl::Status CloseVerdict(std::string_view payload) {
  if (payload.empty()) return absl::OkStatus();
  if (payload.size() == 1) {
    return absl::InternalError("malformed WebSocket frame: a close has half a code");
  }
  const int code =
      static_cast<unsigned char>(payload[0]) << 8 | static_cast<unsigned char>(payload[1]);
  if (code == static_cast<int>(websocket::CloseCode::kNormal)) return absl::OkStatus();
  return absl::UnavailableError(Cat("the server closed the WebSocket with code ", code,
                                    payload.size() > 2 ? Cat(": ", Quote(payload.substr(2))) : ""));
}

}  // namespace

Headers WebSocketClient::Offer(std::string_view protocols) {
  std::array<char, 16> key{};
  RAND_bytes(reinterpret_cast<unsigned char*>(key.data()), key.size());
  Headers offer{{"Connection", "Upgrade"},
                {"Upgrade", "websocket"},
                {"Sec-WebSocket-Version", "13"},
                {"Sec-WebSocket-Key", absl::Base64Escape({key.data(), key.size()})}};
  if (!protocols.empty()) offer.Add("Sec-WebSocket-Protocol", protocols);
  return offer;
}

absl::StatusOr<std::unique_ptr<WebSocketClient>> WebSocketClient::Open(
    const Headers& offer, Reply& reply, std::size_t max_message_bytes) {
  KEELSON_RETURN_IF_ERROR(CheckWebSocketAnswer(offer, reply));
  std::unique_ptr<Duplex> duplex = reply.TakeDuplex();
  if (duplex == nullptr) return absl::UnimplementedError("this transport cannot switch protocols");
  return std::unique_ptr<WebSocketClient>(new WebSocketClient(
      std::move(duplex), reply.headers().Get("Sec-WebSocket-Protocol"), max_message_bytes));
}

WebSocketClient::WebSocketClient(std::unique_ptr<Duplex> duplex, std::string_view protocol,
                                 std::size_t max_message_bytes)
    : duplex_(std::move(duplex)),
      protocol_(protocol),
      reader_(websocket::Sender::kServer, max_message_bytes) {}

WebSocketClient::~WebSocketClient() {
  if (!ended_) End(absl::OkStatus(), websocket::CloseCode::kNormal);
}

absl::StatusOr<std::optional<std::string>> WebSocketClient::Receive(const Context& ctx) {
  using websocket::CloseCode;
  using websocket::Opcode;
  while (!ended_) {
    absl::StatusOr<websocket::Frame> frame = ReceiveFrame(ctx);
    const absl::Status& error = frame.status();
    if (absl::IsCancelled(error) || absl::IsDeadlineExceeded(error)) return error;
    if (absl::IsInvalidArgument(error)) {
      End(absl::InternalError(error.message()), CloseCode::kProtocolError);
    } else if (!error.ok()) {
      End(error, absl::IsResourceExhausted(error) ? CloseCode::kTooBig : CloseCode::kGoingAway);
    } else if (frame->opcode == Opcode::kClose) {
      End(CloseVerdict(frame->payload), CloseCode::kNormal);
    } else if (frame->opcode == Opcode::kPing) {
      SendControl(ClientFrame(Opcode::kPong, frame->payload));
    } else if (frame->opcode != Opcode::kPong) {
      return std::move(frame->payload);
    }
  }
  KEELSON_RETURN_IF_ERROR(ending_);
  return std::nullopt;
}

absl::Status WebSocketClient::Send(const Context& ctx, std::string_view message) {
  KEELSON_RETURN_IF_ERROR(ctx.status());
  if (ended_) return absl::UnavailableError("the WebSocket is closed");
  // What an earlier call gave up on goes first, so that calls that time out pile nothing up.
  KEELSON_RETURN_IF_ERROR(duplex_->Flush(ctx));
  duplex_->Queue(ClientFrame(websocket::Opcode::kBinary, message));
  return duplex_->Flush(ctx);
}

absl::StatusOr<websocket::Frame> WebSocketClient::ReceiveFrame(const Context& ctx) {
  for (std::string piece;; piece.clear()) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    KEELSON_ASSIGN_OR_RETURN(std::optional<websocket::Frame> frame, reader_.Next());
    if (frame) return *std::move(frame);
    const absl::StatusOr<bool> more = duplex_->Read(ctx.WithTimeout(kWebSocketPingInterval), piece);
    if (absl::IsDeadlineExceeded(more.status()) && !ctx.done()) {
      SendControl(ClientFrame(websocket::Opcode::kPing, {}));
      continue;
    }
    KEELSON_RETURN_IF_ERROR(more.status());
    if (!*more) {
      return absl::UnavailableError(reader_.midway()
                                        ? "the connection ended in the middle of a message"
                                        : "the connection ended with no WebSocket close frame");
    }
    reader_.Feed(piece);
  }
}

void WebSocketClient::SendControl(std::string_view frame) {
  const Context at_once = Context().WithTimeout(absl::ZeroDuration());
  if (!duplex_->Flush(at_once).ok()) return;
  duplex_->Queue(frame);
  duplex_->Flush(at_once).IgnoreError();
}

void WebSocketClient::End(absl::Status ending, websocket::CloseCode code) {
  ending_ = std::move(ending);
  ended_ = true;
  std::string frame;
  websocket::AppendClose(frame, code, websocket::Sender::kClient);
  SendControl(frame);
}

}  // namespace keelson::http
