// SPDX-License-Identifier: Apache-2.0
#include <utility>

#include "base/strings.h"
#include "http/messages/spdy_headers.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/spdy.h"

namespace keelson::http::spdy {
namespace {

using Type = Frame::Type;

// A head is two words. The first has a stream, or these 16 bits and a type. The second has 8 bits
// of flags and the payload's length.
constexpr std::size_t kSpdyHeadBytes = 8;
constexpr std::uint32_t kControlOfVersion3 = 0x8003;
constexpr std::uint32_t kStreamBits = 0x7fffffff;
constexpr std::uint32_t kFinFlag = 1 << 24;
constexpr std::uint32_t kRefusedStream = 3;

bool HasHeaders(Type type) {
  return type == Type::kOpen || type == Type::kAgree || type == Type::kHeaders;
}

// How much of a payload comes before any headers. 0 for a type that is passed over.
std::size_t FixedBytes(Type type) {
  if (type == Type::kOpen) return 10;
  if (type == Type::kReset) return 8;
  return type == Type::kPing || HasHeaders(type) ? 4 : 0;
}

}  // namespace

FrameWriter::FrameWriter() : codec_(std::make_unique<HeaderCodec>(HeaderCodec::Use::kWrite)) {}
FrameWriter::~FrameWriter() = default;

void FrameWriter::Append(std::string& out, const Frame& frame) {
  const std::uint32_t flags = frame.last ? kFinFlag : 0;
  if (frame.type == Type::kData) {
    AppendWord(out, frame.id);
    AppendWord(out, flags | frame.data.size());
    out += frame.data;
    return;
  }
  std::string payload;
  AppendWord(payload, frame.id);
  if (frame.type == Type::kReset) AppendWord(payload, kRefusedStream);
  payload.resize(FixedBytes(frame.type));
  if (HasHeaders(frame.type)) payload += codec_->Write(frame.headers);
  AppendWord(out, kControlOfVersion3 << 16 | static_cast<std::uint32_t>(frame.type));
  AppendWord(out, flags | payload.size());
  out += payload;
}

FrameReader::FrameReader() : codec_(std::make_unique<HeaderCodec>(HeaderCodec::Use::kRead)) {}
FrameReader::~FrameReader() = default;

void FrameReader::Feed(std::string_view bytes) {
  in_.erase(0, std::exchange(taken_, 0));
  in_ += bytes;
}

absl::StatusOr<std::optional<Frame>> FrameReader::Next() {
  while (!begun_) {
    if (rest().size() < kSpdyHeadBytes) return std::nullopt;
    const std::uint32_t first = WordAt(rest());
    const std::uint32_t second = WordAt(rest().substr(4));
    const bool last = (second & kFinFlag) != 0;
    const std::size_t length = second % kFinFlag;
    if (first <= kStreamBits) {
      taken_ += kSpdyHeadBytes;
      begun_ = Frame{.id = first, .last = last};
      data_left_ = length;
      break;
    }
    if (first >> 16 != kControlOfVersion3) return MalformedError("it is not of version 3");
    if (length > kMaxControlBytes)
      return MalformedError(Cat("a control frame of ", length, " bytes"));
    if (rest().size() < kSpdyHeadBytes + length) return std::nullopt;
    const std::string_view payload = rest().substr(kSpdyHeadBytes, length);
    taken_ += kSpdyHeadBytes + length;
    const auto type = static_cast<Type>(first & 0xffff);
    if (FixedBytes(type) == 0) continue;
    KEELSON_ASSIGN_OR_RETURN(Frame frame, ReadControl(type, last, payload));
    return frame;
  }
  return TakeData();
}

std::optional<Frame> FrameReader::TakeData() {
  if (data_left_ > 0 && rest().empty()) return std::nullopt;
  Frame piece{.id = begun_->id, .data = std::string(rest().substr(0, data_left_))};
  taken_ += piece.data.size();
  data_left_ -= piece.data.size();
  if (data_left_ == 0) {
    piece.last = begun_->last;
    begun_.reset();
  }
  return piece;
}

absl::StatusOr<Frame> FrameReader::ReadControl(Type type, bool last, std::string_view payload) {
  if (payload.size() < FixedBytes(type)) return MalformedError("it is too short for its type");
  Frame frame{.type = type, .id = WordAt(payload), .last = last && HasHeaders(type)};
  if (type != Type::kPing) frame.id &= kStreamBits;
  if (HasHeaders(type)) {
    KEELSON_ASSIGN_OR_RETURN(frame.headers, codec_->Read(payload.substr(FixedBytes(type))));
  }
  return frame;
}

}  // namespace keelson::http::spdy
