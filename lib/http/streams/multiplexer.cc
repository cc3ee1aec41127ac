// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/multiplexer.h"

#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "http/streams/lanes.h"
#include "http/streams/websocket_duplex.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/spdy.h"

namespace keelson::http {
namespace {

class SpdyLanes final : public LaneSet {
 public:
  SpdyLanes(Duplex& connection, Framing framing)
      : is_client_(framing == Framing::kSpdyClient),
        connection_(framing == Framing::kSpdyInWebSocket
                        ? websocket_.emplace(connection, websocket::Opcode::kBinary)
                        : connection) {}

  absl::StatusOr<std::unique_ptr<Lane>> Open(const Context& ctx, const Headers& headers) override {
    if (!is_client_) return LaneSet::Open(ctx, headers);
    std::unique_lock lock(opening_);  // The numbers must rise on the wire.
    const std::uint32_t id = std::exchange(next_id_, next_id_ + 2);
    std::unique_ptr<Lane> lane = Begin(id);
    QueueFrame({.type = Type::kOpen, .id = id, .headers = headers});
    lock.unlock();
    KEELSON_RETURN_IF_ERROR(FlushConnection(ctx));
    KEELSON_RETURN_IF_ERROR(AwaitAgreement(ctx, id));
    return lane;
  }

 private:
  using Type = spdy::Frame::Type;

  absl::Status Pump(const Context& ctx) override {
    spdy::FrameReader reader;
    for (std::string piece;; piece.clear()) {
      KEELSON_ASSIGN_OR_RETURN(std::optional<spdy::Frame> frame, reader.Next());
      if (frame) {
        KEELSON_RETURN_IF_ERROR(Take(ctx, *frame));
        continue;
      }
      KEELSON_ASSIGN_OR_RETURN(const bool more, connection_.Read(ctx, piece));
      if (!more) return absl::OkStatus();
      reader.Feed(piece);
    }
  }

  absl::Status Take(const Context& ctx, spdy::Frame& frame) {
    // A client's numbers are odd, and a server's even.
    const bool peers_own = (frame.id % 2 == 1) != is_client_;
    if (frame.type == Type::kPing) return peers_own ? Answer(ctx, frame) : absl::OkStatus();
    if (frame.type == Type::kOpen) {
      if (is_client_ || !peers_own || !HasRoomFor(frame.id)) {
        return Answer(ctx, {.type = Type::kReset, .id = frame.id});
      }
      KEELSON_RETURN_IF_ERROR(Answer(ctx, {.type = Type::kAgree, .id = frame.id}));
      Offer(frame.id, std::move(frame.headers));
    }
    if (frame.type == Type::kAgree) Note(frame.id, News::kAgreed);
    if (frame.type == Type::kReset) Note(frame.id, News::kReset);
    KEELSON_RETURN_IF_ERROR(Deliver(ctx, frame.id, frame.data));
    if (frame.last) Note(frame.id, News::kFinished);
    return absl::OkStatus();
  }

  // A peer that takes no more may still have sent something.
  absl::Status Answer(const Context& ctx, const spdy::Frame& frame) {
    QueueFrame(frame);
    FlushConnection(ctx).IgnoreError();
    return ctx.status();
  }

  void QueueFrame(const spdy::Frame& frame) {
    std::string bytes;
    const std::lock_guard lock(writing_);
    writer_.Append(bytes, frame);
    connection_.Queue(bytes);
  }

  void QueueData(std::uint32_t id, std::string_view bytes) override {
    if (!bytes.empty()) QueueFrame({.id = id, .data = std::string(bytes)});
  }

  void QueueEnd(std::uint32_t id) override { QueueFrame({.id = id, .last = true}); }

  // A server closes once it has written all, and a write would have it drop what is unsent.
  void QueuePing() override {
    if (!is_client_) QueueFrame({.type = Type::kPing, .id = 2});
  }

  absl::Status FlushConnection(const Context& ctx) override { return connection_.Flush(ctx); }

  const bool is_client_;
  std::optional<WebSocketDuplex> websocket_;
  Duplex& connection_;
  std::mutex opening_;
  std::uint32_t next_id_ = 1;
  std::mutex writing_;
  spdy::FrameWriter writer_;
};

class ChannelLanes final : public LaneSet {
 public:
  ChannelLanes(Duplex& connection, bool base64, std::size_t count)
      : base64_(base64),
        websocket_(connection, base64 ? websocket::Opcode::kText : websocket::Opcode::kBinary) {
    for (std::uint32_t id = 0; id < count; ++id) Offer(id, {});
  }

 private:
  static constexpr unsigned char kCloseSignal = 255;

  absl::Status Pump(const Context& ctx) override {
    while (true) {
      std::string message;
      KEELSON_ASSIGN_OR_RETURN(const bool more, websocket_.Read(ctx, message));
      if (!more) return absl::OkStatus();
      KEELSON_RETURN_IF_ERROR(
          Take(ctx, static_cast<unsigned char>(message[0]), std::string_view(message).substr(1)));
    }
  }

  absl::Status Take(const Context& ctx, unsigned char first, std::string_view rest) {
    if (base64_) {
      std::string decoded;
      if (absl::Base64Unescape(ToAbsl(rest), &decoded)) return Deliver(ctx, first - '0', decoded);
      return absl::InvalidArgumentError("a channel's message is not base64");
    }
    if (first != kCloseSignal) return Deliver(ctx, first, rest);
    if (rest.size() != 1) return absl::InvalidArgumentError("a close must name one channel");
    Note(static_cast<unsigned char>(rest[0]), News::kFinished);
    return absl::OkStatus();
  }

  void QueueData(std::uint32_t id, std::string_view bytes) override {
    std::string message(1, static_cast<char>(base64_ ? '0' + id : id));
    websocket_.Queue(base64_ ? message += absl::Base64Escape(ToAbsl(bytes)) : message += bytes);
  }

  void QueueEnd(std::uint32_t /*id*/) override {}
  void QueuePing() override { websocket_.QueueFrame(websocket::Opcode::kPing, {}); }
  absl::Status FlushConnection(const Context& ctx) override { return websocket_.Flush(ctx); }

  const bool base64_;
  WebSocketDuplex websocket_;
};

}  // namespace

std::unique_ptr<Multiplexer> Multiplexer::Create(Duplex& connection, Framing framing,
                                                 std::size_t channels) {
  if (framing == Framing::kChannels || framing == Framing::kBase64Channels) {
    return std::make_unique<ChannelLanes>(connection, framing == Framing::kBase64Channels,
                                          channels);
  }
  return std::make_unique<SpdyLanes>(connection, framing);
}

}  // namespace keelson::http
