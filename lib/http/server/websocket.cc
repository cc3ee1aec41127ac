// SPDX-License-Identifier: Apache-2.0
#include "http/server/websocket.h"

#include <openssl/sha.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/escaping.h"
#include "base/strings.h"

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

struct FrameHead {
  Opcode opcode;
  bool valid;
  std::size_t mask_offset;
  std::uint64_t length;
};

std::optional<FrameHead> ReadFrameHead(std::string_view in) {
  if (in.size() < 2) return std::nullopt;
  const auto first = static_cast<unsigned char>(in[0]);
  const auto second = static_cast<unsigned char>(in[1]);
  const unsigned length = second & ~kMaskedBit;
  const std::size_t extra = length == kLengthIn8Bytes ? 8 : length == kLengthIn2Bytes ? 2 : 0;
  if (in.size() < 2 + extra) return std::nullopt;

  const auto opcode = static_cast<Opcode>(first & 0x0f);
  const bool control = opcode >= Opcode::kClose && opcode <= Opcode::kPong;
  const bool well_formed =
      control ? (first & kFinalBit) != 0 && extra == 0 : opcode <= Opcode::kBinary;
  return FrameHead{
      .opcode = opcode,
      .valid = well_formed && (first & kReservedBits) == 0 && (second & kMaskedBit) != 0,
      .mask_offset = 2 + extra,
      .length = extra == 0 ? length : ReadBigEndian(in.substr(2, extra))};
}

std::string Unmask(std::string_view mask_and_payload) {
  std::string payload(mask_and_payload.substr(kMaskBytes));
  for (std::size_t i = 0; i < payload.size(); ++i) {
    payload[i] = static_cast<char>(payload[i] ^ mask_and_payload[i % kMaskBytes]);
  }
  return payload;
}

void AppendFrame(std::string& out, Opcode opcode, std::string_view payload) {
  out.append(MessagePrefix(opcode, payload.size())).append(payload);
}

}  // namespace

std::string AcceptValue(const Request& request) {
  const std::string_view key = request.headers.Get("Sec-WebSocket-Key");
  if (key.empty() || request.method != "GET" || !request.headers.HasToken("Upgrade", "websocket") ||
      !request.headers.HasToken("Connection", "upgrade") ||
      request.headers.Get("Sec-WebSocket-Version") != "13") {
    return "";
  }
  const std::string salted = Cat(key, "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  std::array<char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(salted.data()), salted.size(),
       reinterpret_cast<unsigned char*>(digest.data()));
  return absl::Base64Escape({digest.data(), digest.size()});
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

void AppendClose(std::string& out, CloseCode code) {
  std::string payload;
  AppendBigEndian(payload, static_cast<std::uint64_t>(code), 2);
  AppendFrame(out, Opcode::kClose, payload);
}

bool AnswerFrames(std::string& in, std::size_t max_frame_bytes, std::string& out) {
  const auto close_with = [&out](CloseCode code) {
    AppendClose(out, code);
    return false;
  };
  std::string_view rest = in;
  while (const std::optional<FrameHead> head = ReadFrameHead(rest)) {
    if (!head->valid) return close_with(CloseCode::kProtocolError);
    if (head->length > max_frame_bytes) return close_with(CloseCode::kTooBig);
    const std::size_t payload_offset = head->mask_offset + kMaskBytes;
    if (rest.size() < payload_offset || rest.size() - payload_offset < head->length) break;
    if (head->opcode == Opcode::kClose) return close_with(CloseCode::kNormal);
    if (head->opcode == Opcode::kPing) {
      AppendFrame(out, Opcode::kPong,
                  Unmask(rest.substr(head->mask_offset, kMaskBytes + head->length)));
    }
    rest.remove_prefix(payload_offset + head->length);
  }
  in.erase(0, in.size() - rest.size());
  return true;
}

}  // namespace keelson::http::websocket
