// SPDX-License-Identifier: Apache-2.0
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <array>
#include <cstdint>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/websocket.h"

namespace keelson::http::websocket {
namespace {

constexpr unsigned kFinalBit = 0x80;
constexpr unsigned kReservedBits = 0x70;
constexpr unsigned kMaskedBit = 0x80;
constexpr std::size_t kMaskBytes = 4;
// The lengths above this one stand for a longer field that follows.
constexpr unsigned kMaxShortLength = 125;
constexpr unsigned kLengthIn2Bytes = 126;
constexpr unsigned kLengthIn8Bytes = 127;

void AppendBigEndian(std::string& out, std::uint64_t value, int bytes) {
  for (int i = bytes - 1; i >= 0; --i) out += static_cast<char>(value >> (8 * i));
}

std::uint64_t ReadBigEndian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

void AppendMasked(std::string& out, std::string_view payload, std::string_view mask) {
  const std::size_t start = out.size();
  out += payload;
  if (mask.empty()) return;
  char* const bytes = out.data() + start;
  for (std::size_t i = 0; i < payload.size(); ++i) {
    bytes[i] = static_cast<char>(bytes[i] ^ mask[i % kMaskBytes]);
  }
}

bool IsControl(Opcode opcode) { return opcode >= Opcode::kClose; }

absl::Status MalformedFrame(std::string_view why) {
  return absl::InvalidArgumentError(Cat("malformed WebSocket frame: ", why));
}

absl::Status MessageTooLong(std::size_t max_bytes) {
  return absl::ResourceExhaustedError(
      Cat("a WebSocket message is longer than the limit of ", max_bytes, " bytes"));
}

// Judges a frame's first two bytes.
absl::Status CheckFrameStart(unsigned first, unsigned second, Sender sender) {
  const auto opcode = static_cast<Opcode>(first & 0x0f);
  if ((first & kReservedBits) != 0) return MalformedFrame("a reserved bit is set");
  if (opcode > (IsControl(opcode) ? Opcode::kPong : Opcode::kBinary)) {
    return MalformedFrame(Cat("there is no opcode ", first & 0x0f));
  }
  if (IsControl(opcode) && ((first & kFinalBit) == 0 || (second & ~kMaskedBit) > kMaxShortLength)) {
    return MalformedFrame("a control frame is fragmented, or longer than 125 bytes");
  }
  if (((second & kMaskedBit) != 0) != (sender == Sender::kClient)) {
    return MalformedFrame(sender == Sender::kClient ? "the client did not mask it"
                                                    : "the server masked it");
  }
  return absl::OkStatus();
}

}  // namespace

std::string AcceptValue(std::string_view key) {
  const std::string salted = Cat(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  std::array<char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(salted.data()), salted.size(),
       reinterpret_cast<unsigned char*>(digest.data()));
  return absl::Base64Escape({digest.data(), digest.size()});
}

std::string AcceptValue(const Request& request) {
  const std::string_view key = request.headers.Get("Sec-WebSocket-Key");
  if (key.empty() || request.method != "GET" || !request.headers.HasToken("Upgrade", "websocket") ||
      !request.headers.HasToken("Connection", "upgrade") ||
      request.headers.Get("Sec-WebSocket-Version") != "13") {
    return "";
  }
  return AcceptValue(key);
}

Response Accept(const Request& request, std::string_view protocol, std::unique_ptr<Tunnel> tunnel) {
  const std::string accept = AcceptValue(request);
  if (accept.empty()) {
    return {.status = 400, .body = "the request is not a WebSocket 13 handshake\n"};
  }
  Response response{.status = 101,
                    .headers = {{"Upgrade", "websocket"}, {"Sec-WebSocket-Accept", accept}},
                    .stream = std::move(tunnel)};
  if (!protocol.empty()) response.headers.Add("Sec-WebSocket-Protocol", protocol);
  return response;
}

std::string MessagePrefix(Opcode opcode, std::size_t payload_bytes) {
  std::string head(1, static_cast<char>(kFinalBit | static_cast<unsigned>(opcode)));
  if (payload_bytes <= kMaxShortLength) {
    head += static_cast<char>(payload_bytes);
  } else {
    const bool fits_in_2 = payload_bytes <= UINT16_MAX;
    head += static_cast<char>(fits_in_2 ? kLengthIn2Bytes : kLengthIn8Bytes);
    AppendBigEndian(head, payload_bytes, fits_in_2 ? 2 : 8);
  }
  return head;
}

void AppendFrame(std::string& out, Opcode opcode, std::string_view payload, Sender sender) {
  std::string head = MessagePrefix(opcode, payload.size());
  std::string mask;
  if (sender == Sender::kClient) {
    head[1] = static_cast<char>(static_cast<unsigned char>(head[1]) | kMaskedBit);
    mask.resize(kMaskBytes);
    RAND_bytes(reinterpret_cast<unsigned char*>(mask.data()), kMaskBytes);
  }
  AppendMasked(out.append(head).append(mask), payload, mask);
}

void AppendClose(std::string& out, CloseCode code, Sender sender) {
  std::string payload;
  AppendBigEndian(payload, static_cast<std::uint64_t>(code), 2);
  AppendFrame(out, Opcode::kClose, payload, sender);
}

absl::StatusOr<std::optional<Frame>> TakeFrame(std::string_view& in, Sender sender,
                                               std::size_t max_bytes) {
  if (in.size() < 2) return std::nullopt;
  const auto first = static_cast<unsigned char>(in[0]);
  const auto second = static_cast<unsigned char>(in[1]);
  KEELSON_RETURN_IF_ERROR(CheckFrameStart(first, second, sender));
  const unsigned brief = second & ~kMaskedBit;
  const std::size_t extra = brief == kLengthIn8Bytes ? 8 : brief == kLengthIn2Bytes ? 2 : 0;
  if (in.size() < 2 + extra) return std::nullopt;
  const std::uint64_t length = extra == 0 ? brief : ReadBigEndian(in.substr(2, extra));
  if (length > max_bytes) return MessageTooLong(max_bytes);

  const std::size_t mask_bytes = sender == Sender::kClient ? kMaskBytes : 0;
  const std::size_t head_bytes = 2 + extra + mask_bytes;
  if (in.size() < head_bytes || in.size() - head_bytes < length) return std::nullopt;
  Frame frame{.opcode = static_cast<Opcode>(first & 0x0f), .last = (first & kFinalBit) != 0};
  AppendMasked(frame.payload, in.substr(head_bytes, length), in.substr(2 + extra, mask_bytes));
  in.remove_prefix(head_bytes + length);
  return frame;
}

void MessageReader::Feed(std::string_view bytes) {
  in_.erase(0, std::exchange(taken_, 0));
  in_ += bytes;
}

absl::StatusOr<std::optional<Frame>> MessageReader::Next() {
  while (true) {
    std::string_view rest = std::string_view(in_).substr(taken_);
    KEELSON_ASSIGN_OR_RETURN(std::optional<Frame> frame, TakeFrame(rest, sender_, max_bytes_));
    taken_ = in_.size() - rest.size();
    if (!frame || IsControl(frame->opcode)) return frame;
    KEELSON_RETURN_IF_ERROR(Join(*std::move(frame)));
    if (started_->last) return std::exchange(started_, std::nullopt);
  }
}

absl::Status MessageReader::Join(Frame fragment) {
  if ((fragment.opcode == Opcode::kContinuation) != started_.has_value()) {
    return MalformedFrame(started_ ? "a message begins inside another" : "it continues no message");
  }
  if (!started_) {
    started_ = std::move(fragment);
    return absl::OkStatus();
  }
  if (fragment.payload.size() > max_bytes_ - started_->payload.size()) {
    return MessageTooLong(max_bytes_);
  }
  started_->payload += fragment.payload;
  started_->last = fragment.last;
  return absl::OkStatus();
}

}  // namespace keelson::http::websocket
