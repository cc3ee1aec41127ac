// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/multiplexer.h"

#include <map>
#include <utility>
#include <vector>

#include "keelson/http/spdy.h"
#include "keelson/http/websocket.h"
#include "support/check.h"

namespace keelson::http {
namespace {

using namespace std::string_literals;
using SpdyType = spdy::Frame::Type;
using test::MessageOf;
using test::Ok;

// A peer that has said all that it will.
struct RecordedPeer final : Duplex {
  explicit RecordedPeer(std::string bytes) : said(std::move(bytes)) {}

  absl::StatusOr<bool> Read(const Context& /*ctx*/, std::string& out) override {
    out += said;
    return !std::exchange(said, {}).empty();
  }
  void Queue(std::string_view bytes) override { heard += bytes; }
  absl::Status Flush(const Context& /*ctx*/) override { return absl::OkStatus(); }

  std::string said;
  std::string heard;
};

std::string SpdyBytes(const std::vector<spdy::Frame>& frames) {
  std::string bytes;
  spdy::FrameWriter writer;
  for (const spdy::Frame& frame : frames) writer.Append(bytes, frame);
  return bytes;
}

absl::StatusOr<std::vector<spdy::Frame>> SpdyFrames(std::string_view bytes) {
  spdy::FrameReader reader;
  reader.Feed(bytes);
  for (std::vector<spdy::Frame> frames;;) {
    absl::StatusOr<std::optional<spdy::Frame>> frame = reader.Next();
    if (!frame.ok()) return frame.status();
    if (!frame->has_value()) return frames;
    frames.push_back(**std::move(frame));
  }
}

TEST_CASE("SPDY's headers are compressed with its dictionary, and read back") {
  const std::string bytes =
      SpdyBytes({{.type = SpdyType::kOpen, .id = 1, .headers = {{"streamType", "data"}}},
                 {.id = 1, .last = true, .data = "hi"}});
  CHECK(bytes.starts_with("\x80\3\0\1\0"s));
  CHECK(bytes.substr(20, 4) == "\xe3\xc6\xa7\xc2");  // The Adler-32 that SPDY/3's dictionary has.
  CHECK(bytes.ends_with("\0\0\0\1\1\0\0\2hi"s));
  const std::vector<spdy::Frame> frames = Ok(SpdyFrames(bytes));
  REQUIRE(frames.size() == 2);
  CHECK(*frames[0].headers.begin() == Headers::Field("streamtype", "data"));
  CHECK((frames[1].data == "hi" && frames[1].last));
}

TEST_CASE("a SPDY frame that is malformed or would take much memory is refused") {
  const std::string bomb = SpdyBytes(
      {{.type = SpdyType::kOpen, .id = 1, .headers = {{"a", std::string(1 << 20, 'a')}}}});
  REQUIRE(bomb.size() < spdy::FrameReader::kMaxControlBytes);
  CHECK_THAT(MessageOf(SpdyFrames(bomb)), test::Contains("headers are too long"));
  CHECK_THAT(MessageOf(SpdyFrames("\x80\3\0\1\0\xff\xff\xff"s)), test::Contains("16777215 bytes"));
  CHECK_THAT(MessageOf(SpdyFrames("\x80\2\0\1\0\0\0\0"s)), test::Contains("not of version 3"));
  CHECK_THAT(MessageOf(SpdyFrames("\x80\3\0\6\0\0\0\1x"s)), test::Contains("too short"));
  CHECK_THAT(MessageOf(SpdyFrames("\x80\3\0\2\0\0\0\x08\0\0\0\1junk"s)),
             test::Contains("cannot be decompressed"));
  // A long data frame is given as it comes, and SETTINGS is passed over.
  CHECK(Ok(SpdyFrames("\x80\3\0\4\0\0\0\4\0\0\0\0\0\0\0\1\1\xff\xff\xffpart"s)).at(0).data ==
        "part");
}

TEST_CASE(
    "a SPDY server answers pings, and refuses streams beyond its limit or with a bad number") {
  std::vector<spdy::Frame> sent = {{.type = SpdyType::kPing, .id = 7},
                                   {.type = SpdyType::kPing, .id = 2},
                                   {.type = SpdyType::kOpen, .id = 4},
                                   {.type = SpdyType::kOpen, .id = 1}};
  for (std::uint32_t i = 0; i <= Multiplexer::kMaxLanes; ++i)
    sent.push_back({.type = SpdyType::kOpen, .id = 2 * i + 1});
  RecordedPeer client(SpdyBytes(sent));
  REQUIRE_OK(Multiplexer::Create(client, Framing::kSpdyServer)->Run(test::TestContext()));
  std::map<SpdyType, std::vector<std::uint32_t>> answered;
  for (const spdy::Frame& frame : Ok(SpdyFrames(client.heard)))
    answered[frame.type].push_back(frame.id);
  CHECK(answered[SpdyType::kPing] == std::vector<std::uint32_t>{7});
  CHECK(answered[SpdyType::kAgree].size() == Multiplexer::kMaxLanes);
  CHECK(answered[SpdyType::kReset] ==
        std::vector<std::uint32_t>{4, 1, 2 * Multiplexer::kMaxLanes + 1});
}

TEST_CASE("a lane tells its end from a reset and from a hang-up, after what has come") {
  std::vector<spdy::Frame> sent;
  for (const std::uint32_t id : {1, 3, 5}) {
    sent.push_back({.type = SpdyType::kOpen, .id = id});
    sent.push_back({.id = id, .last = id == 1, .data = "data"});
  }
  sent.push_back({.type = SpdyType::kReset, .id = 3});
  const bool tunnelled = GENERATE(false, true);
  RecordedPeer client(tunnelled ? "" : SpdyBytes(sent));
  for (const char byte : tunnelled ? SpdyBytes(sent) : "") {
    websocket::AppendFrame(client.said, websocket::Opcode::kBinary, {&byte, 1},
                           websocket::Sender::kClient);
  }
  const Context ctx = test::TestContext();
  const auto lanes =
      Multiplexer::Create(client, tunnelled ? Framing::kSpdyInWebSocket : Framing::kSpdyServer);
  REQUIRE_OK(lanes->Run(ctx));
  for (const std::string ending :
       {"OK", "error: the peer has reset the stream", "error: the connection has ended"}) {
    const std::unique_ptr<Lane> lane = Ok(lanes->Accept(ctx));
    std::string bytes;
    CHECK(Ok(lane->Read(ctx, bytes)));
    CHECK(MessageOf(lane->Read(ctx, bytes)) == ending);
    CHECK(bytes == "data");
    CHECK(lane->reset().stop_requested() == ending.ends_with("stream"));
  }
  CHECK(absl::IsUnavailable(lanes->Accept(ctx).status()));
}

TEST_CASE("a WebSocket whose client breaks the protocol is closed with the code for that") {
  RecordedPeer client("\x82\1x");  // It is not masked.
  CHECK(absl::IsInvalidArgument(
      Multiplexer::Create(client, Framing::kChannels, 1)->Run(test::TestContext())));
  CHECK(client.heard == "\x88\2\3\xea");
}

}  // namespace
}  // namespace keelson::http
