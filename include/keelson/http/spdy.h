// SPDX-License-Identifier: Apache-2.0
//
// SPDY/3.1's frames, for either side, with no I/O: as much of it as Kubernetes' streams use, which
// is without flow control. keelson/http/multiplexer.h is built on this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"

namespace keelson::http::spdy {

// The value of the Upgrade header.
inline constexpr std::string_view kUpgrade = "SPDY/3.1";

struct Frame {
  // The control frames have their numbers: SYN_STREAM, SYN_REPLY, RST_STREAM, PING and HEADERS.
  enum class Type { kData = 0, kOpen = 1, kAgree = 2, kReset = 3, kPing = 6, kHeaders = 8 };

  Type type = Type::kData;
  std::uint32_t id = 0;  // Of the stream, or of the ping.
  bool last = false;     // The sender has closed its direction of the stream.
  Headers headers;       // Their names are sent in lower case.
  std::string data;      // Less than 16 MiB.
};

class HeaderCodec;

// One direction's headers are compressed as a whole, so send the frames in the order of the calls.
class FrameWriter {
 public:
  FrameWriter();
  ~FrameWriter();

  // A reset says that the stream is refused.
  void Append(std::string& out, const Frame& frame);

 private:
  std::unique_ptr<HeaderCodec> codec_;
};

// Makes frames of one side's bytes, however they are cut. It holds what it was fed and has not
// given back, so call Next until that has nothing.
class FrameReader {
 public:
  // For a control frame, and for its headers once they are decompressed.
  static constexpr std::size_t kMaxControlBytes = 16 << 10;

  FrameReader();
  ~FrameReader();

  void Feed(std::string_view bytes);

  // Nothing if more bytes are needed. A data frame comes in as many pieces as it arrives in.
  // Control frames of other types are passed over. It is of no use after an error.
  //
  // InvalidArgument: a frame is malformed or too long, and the message says how.
  absl::StatusOr<std::optional<Frame>> Next();

 private:
  std::string_view rest() const { return std::string_view(in_).substr(taken_); }
  std::optional<Frame> TakeData();
  absl::StatusOr<Frame> ReadControl(Frame::Type type, bool last, std::string_view payload);

  std::unique_ptr<HeaderCodec> codec_;
  std::string in_;
  std::size_t taken_ = 0;
  std::optional<Frame> begun_;  // The head of a data frame, of which `data_left_` is to come.
  std::size_t data_left_ = 0;
};

}  // namespace keelson::http::spdy
