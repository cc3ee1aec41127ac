// SPDX-License-Identifier: Apache-2.0
//
// SPDY's frames, and the streams of exec and port-forward in each framing.
#include <string>
#include <string_view>

#include "base/strings.h"
#include "fuzz/target.h"
#include "keelson/http/multiplexer.h"
#include "keelson/http/spdy.h"
#include "keelson/http/websocket.h"

namespace keelson::fuzz {
namespace {

using http::Framing;
using SpdyFrame = http::spdy::Frame;

// Less than a lane holds, so that one thread can first read the connection and then the lanes.
constexpr std::size_t kMaxStreamInputBytes = 32 << 10;

// Gives its bytes in pieces of one size.
struct CutPeer final : http::Duplex {
  CutPeer(std::string_view bytes, std::size_t piece_size) : rest(bytes), step(piece_size) {}

  absl::StatusOr<bool> Read(const Context& /*ctx*/, std::string& out) override {
    const std::string_view piece = rest.substr(0, step);
    out += piece;
    rest.remove_prefix(piece.size());
    return !piece.empty();
  }
  void Queue(std::string_view bytes) override { heard += bytes; }
  absl::Status Flush(const Context& /*ctx*/) override { return absl::OkStatus(); }

  std::string_view rest;
  std::size_t step;
  std::string heard;
};

void CheckSpdyAnswers(std::string_view heard) {
  http::spdy::FrameReader reader;
  reader.Feed(heard);
  while (Must(reader.Next(), "a server's own frames are well formed")) continue;
}

// All that a server gets out of `input`.
std::string LanesOf(std::string_view input, Framing framing, std::size_t step) {
  CutPeer client(input, step);
  const auto lanes = http::Multiplexer::Create(client, framing, 5);
  const absl::Status ending = lanes->Run(Context());
  Refused(ending, {Reason::kBadRequest, Reason::kTooManyRequests});
  std::string all = ending.ToString();
  std::size_t data_bytes = 0;
  while (const auto lane = lanes->Accept(Context()).value_or(nullptr)) {
    for (const auto& [name, value] : lane->headers()) Append(all, name, "=", value, ",");
    std::string data;
    absl::StatusOr<bool> more = true;
    while (more.value_or(false)) more = lane->Read(Context(), data);
    Append(all, Quote(data), more.status().message(), "\n");
    data_bytes += data.size();
  }
  Require(data_bytes <= input.size(), "lanes give no more than was sent");
  if (framing == Framing::kSpdyServer) CheckSpdyAnswers(client.heard);
  return all;
}

std::string ClientMessage(std::string_view payload) {
  std::string frame;
  http::websocket::AppendFrame(frame, http::websocket::Opcode::kBinary, payload,
                               http::websocket::Sender::kClient);
  return frame;
}

void CheckStreams(std::string_view input) {
  input = input.substr(0, kMaxStreamInputBytes);
  for (const Framing framing : {Framing::kSpdyServer, Framing::kSpdyInWebSocket, Framing::kChannels,
                                Framing::kBase64Channels}) {
    RequireSame(LanesOf(input, framing, input.size()), LanesOf(input, framing, 3),
                "it does not matter how the bytes are cut");
  }
  RequireSame(LanesOf(input, Framing::kSpdyServer, input.size()),
              LanesOf(ClientMessage(input), Framing::kSpdyInWebSocket, 7),
              "SPDY reads the same inside a WebSocket");
}

Texts StreamSeeds() {
  using Type = SpdyFrame::Type;
  std::string session;
  http::spdy::FrameWriter writer;
  for (const SpdyFrame& frame : std::initializer_list<SpdyFrame>{
           {.type = Type::kOpen, .id = 1, .headers = {{"streamtype", "error"}, {"port", "80"}}},
           {.type = Type::kOpen, .id = 3, .headers = {{"streamtype", "data"}}},
           {.type = Type::kHeaders, .id = 1, .last = true},
           {.id = 3, .data = "GET /"},
           {.type = Type::kPing, .id = 1},
           {.type = Type::kReset, .id = 3}}) {
    writer.Append(session, frame);
  }
  // Its headers are in a stored block, where a mutation can reach them.
  constexpr char kStored[] =
      "\x80\3\0\1\0\0\0\x1f\0\0\0\1\0\0\0\0\0\0\x78\1\0\x0e\0\xf1\xff"
      "\0\0\0\1\0\0\0\1k\0\0\0\1v";
  const std::string stored(kStored, sizeof(kStored) - 1);
  Require(LanesOf(stored, Framing::kSpdyServer, 1).find("k=v,") != std::string::npos,
          "a stored block is read");
  return {session, stored, ClientMessage(session), ClientMessage("0aGk="),
          ClientMessage("\4{}") + ClientMessage("\xff\4")};
}

Texts StreamWords() { return {"\x80\3", "\x82\x81", "\x89\x80", "\x88\x80", "\xff\xff"}; }

}  // namespace

Target StreamsTarget() { return {"streams", CheckStreams, StreamSeeds, StreamWords}; }

}  // namespace keelson::fuzz
