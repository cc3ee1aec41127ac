// SPDX-License-Identifier: Apache-2.0
#include "http/server/server_connection.h"

#include <algorithm>
#include <stop_token>
#include <utility>

#include "base/strings.h"
#include "http/http2/server.h"
#include "http/server/dispatch.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

// After this many steps, other connections get a turn.
constexpr int kStepsPerRun = 64;
// How much of a next request is kept while a stream is still being sent.
constexpr std::size_t kMaxEarlyBytes = 64 << 10;
// Room for a watch event and its framing, so that it is not copied to a larger buffer.
constexpr std::size_t kUsualPieceBytes = 16 << 10;
// HTTP/1 cannot tell a client that a request which crossed the close was not seen. So a drain waits
// for one from a client that has just come, or has just been answered.
constexpr absl::Duration kFirstRequestPatience = absl::Seconds(1);
constexpr absl::Duration kNextRequestPatience = absl::Milliseconds(250);

}  // namespace

// A task of its own, since the connection's is in the handler when it matters.
class ServerConnection::Departure final : public Task {
 public:
  Departure() : Task(/*slow=*/false) {}
  void Run() noexcept override { source_.request_stop(); }
  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
};

ServerConnection::ServerConnection(Service& service, Descriptor socket, std::string peer, Room room)
    : service_(service),
      pool_(service.pool()),
      peer_(std::move(peer)),
      room_(room),
      channel_(std::make_unique<Channel>(std::move(socket))),
      departure_(std::make_shared<Departure>()),
      ctx_(service.context().WithStop(departure_->token())) {}

void ServerConnection::Run() noexcept {
  if (phase_ == Phase::kClosed) return;
  called_user_code_ = false;
  try {
    for (int steps = 0; steps < kStepsPerRun; ++steps) {
      if (Step() == kPause) return;
    }
    Yield();
  } catch (...) {  // Memory ran out.
    Close();
  }
}

ServerConnection::Then ServerConnection::Step() {
  // A tunnel flushes by itself, since its input must not wait for its output.
  if (channel_->has_output() && phase_ != Phase::kTunnel) return Flush();
  switch (phase_) {
    case Phase::kOpen:
      return Open();
    case Phase::kHandshake:
      return Handshake();
    case Phase::kRequest:
      return ReadRequest();
    case Phase::kStream:
      return ServeStream();
    case Phase::kTunnel:
      return ServeTunnel();
    case Phase::kHangUp:
      return HangUp();
    case Phase::kDrain:
      return Drain();
    case Phase::kClosed:
      break;
  }
  return kPause;
}

ServerConnection::Then ServerConnection::Flush() {
  const std::uint64_t sent_before = channel_->bytes_sent();
  const Channel::Result result = channel_->Flush();
  if (result == Channel::kDone) {
    // The time that the client took to read does not count against it as idle.
    if (write_deadline_.has_value() && phase_ == Phase::kRequest && !reader_.has_value()) {
      Enter(Phase::kRequest, service_.limits().idle_timeout, kNextRequestPatience);
    }
    write_deadline_.reset();
    return kGoOn;
  }
  if (!write_deadline_.has_value() || channel_->bytes_sent() != sent_before) {
    write_deadline_ = After(service_.limits().write_timeout);
  }
  if (result != Channel::kBlocked || service_.stopping() ||
      std::chrono::steady_clock::now() >= *write_deadline_) {
    channel_->ResetOnClose();
    return Close();
  }
  watch_->AwaitOutput();
  watch_->AwaitTime(*write_deadline_);
  return kPause;
}

ServerConnection::Then ServerConnection::Open() {
  auto watch = service_.reactor().Add(channel_->socket(), weak_from_this());
  absl::Status status = watch.status();
  ServerTls* const tls = service_.tls();
  // A connection for which there is no room gets one request, which HTTP/2 has no way to say.
  const bool http2 = service_.offers_http2() && room_ == Room::kPlenty;
  if (status.ok() && tls != nullptr) {
    status = channel_->StartTls(*tls->ForNewConnection(),
                                http2 ? Protocols::kHttp1Or2 : Protocols::kHttp1);
  }
  if (!status.ok()) {
    service_.Log(LogLevel::kError, "cannot serve a connection", peer_, status);
    return Close();
  }
  watch_ = *std::move(watch);
  watch_->ReportHangUpTo(departure_);
  Enter(tls != nullptr ? Phase::kHandshake : Phase::kRequest, service_.limits().read_timeout,
        kFirstRequestPatience);
  return kGoOn;
}

ServerConnection::Then ServerConnection::Handshake() {
  if (WaitedInVain()) return Close();
  const Channel::Result result = channel_->Handshake();
  if (result == Channel::kBlocked) return channel_->has_output() ? kGoOn : AwaitInput();
  if (result == Channel::kDone) {
    if (channel_->chose_http2()) return HandOver();
    Enter(Phase::kRequest, service_.limits().read_timeout, kFirstRequestPatience);
    return kGoOn;
  }
  if (channel_->FallBackToPlain()) return Refuse({400, "this port speaks HTTPS, not plain HTTP"});
  if (absl::IsFailedPrecondition(channel_->error())) {
    service_.Log(LogLevel::kInfo, "a TLS handshake failed", peer_, channel_->error());
  }
  return Close();
}

ServerConnection::Then ServerConnection::HandOver() {
  watch_.reset();
  service_.Replace(*this, MakeHttp2Server(service_, std::move(channel_), peer_));
  phase_ = Phase::kClosed;
  return kPause;
}

ServerConnection::Then ServerConnection::ReadRequest() {
  if (service_.stopping()) return HangUp();
  if (!in_.empty()) {
    if (called_user_code_) return Yield();
    if (!reader_.has_value()) {
      reader_.emplace(service_.limits(), service_.buffered_bytes());
      deadline_ = After(service_.limits().read_timeout);
    }
    if (const std::optional<Refusal> refusal = reader_->Consume(in_)) return Refuse(*refusal);
    lingers_ = room_ == Room::kPlenty || !reader_->done();
    if (room_ == Room::kNoDescriptors && reader_->head().complete) {
      return Refuse({429, "the server has reached its limit of open files"});
    }
    if (room_ == Room::kNoConnections && reader_->head().complete) {
      return Refuse({429, Cat("the server has reached its limit of ",
                              service_.limits().max_connections, " connections")});
    }
    if (reader_->done()) return Answer();
    if (reader_->TakeContinue()) {
      channel_->output() += "HTTP/1.1 100 Continue\r\n\r\n";
      return kGoOn;
    }
  }
  return AwaitRequest();
}

ServerConnection::Then ServerConnection::AwaitRequest() {
  if (reader_.has_value() && Overdue()) return Refuse(SlowRequestRefusal(service_.limits()));
  const Channel::Result result = Receive();
  if (result == Channel::kDone) return kGoOn;
  if (result != Channel::kBlocked) return Close();
  return !reader_.has_value() && WaitedInVain() ? HangUp() : AwaitInput();
}

Request ServerConnection::TakeRequest() {
  Request request;
  writer_ = {};
  if (reader_.has_value()) {
    request = reader_->TakeRequest();
    writer_ = ResponseWriter(reader_->head(), request);
    reader_.reset();
  }
  request.peer_address = peer_;
  request.peer_certificate = identity_.Of(*channel_, service_.tls());
  request.crowded = room_ == Room::kCrowded;
  if (request.crowded) writer_.DisableKeepAlive();
  return request;
}

ServerConnection::Then ServerConnection::Answer() {
  called_user_code_ = true;
  Request request = TakeRequest();
  // In another protocol, a client may close its direction and still listen.
  const Context& ctx = writer_.can_tunnel() ? service_.context() : ctx_;
  return Respond(Dispatch(service_, *this, ctx, std::move(request),
                          {.websocket = writer_.can_upgrade(), .tunnel = writer_.can_tunnel()}));
}

// The rest of the request is unread, so the connection cannot serve another.
ServerConnection::Then ServerConnection::Refuse(const Refusal& refusal) {
  Request request = TakeRequest();
  writer_.DisableKeepAlive();
  Release(in_);
  return Respond(DispatchRefusal(service_, std::move(request), refusal));
}

ServerConnection::Then ServerConnection::Respond(Response response) {
  if (service_.draining()) writer_.DisableKeepAlive();
  if (!writer_.Start(response, channel_->output())) return FinishResponse();
  phase_ = Phase::kStream;
  stream_.emplace(service_, *this, peer_, std::move(response.stream));
  if (stream_->state() == StreamReader::State::kBroken) return BreakStream();
  if (writer_.tunnels()) {
    phase_ = Phase::kTunnel;
    pump_ =
        std::make_unique<TunnelPump>(static_cast<Tunnel&>(stream_->stream()), *channel_, *watch_,
                                     std::exchange(in_, {}), service_.limits().write_timeout);
  }
  return kGoOn;
}

ServerConnection::Then ServerConnection::FinishResponse() {
  stream_.reset();
  Enter(writer_.keep_alive() ? Phase::kRequest : Phase::kHangUp, service_.limits().idle_timeout,
        kNextRequestPatience);
  // The next request cannot have come yet, as a rule, so this saves a read.
  watch_->AwaitInput();
  return kGoOn;
}

ServerConnection::Then ServerConnection::ServeStream() {
  using Flow = StreamReader::State;
  const Flow flow = stream_->state();
  if (flow == Flow::kComplete) return EndStream(websocket::CloseCode::kNormal);
  // A WebSocket can say why it ends, also between two pieces.
  if (flow == Flow::kGoingAway || (writer_.upgraded() && service_.stopping())) {
    return EndStream(websocket::CloseCode::kGoingAway);
  }
  if (flow == Flow::kBroken) return BreakStream();
  // While there is more to send, a client that has left shows itself by a failed write.
  const bool listens = stream_->waits() || writer_.upgraded();
  if (listens && !service_.stopping() && !watch_->awaiting_input()) return ListenDuringStream();
  if (flow == Flow::kWaiting) {
    deadline_ = stream_->deadline();
    return AwaitInput();
  }
  return called_user_code_ ? Yield() : ReadStream();
}

ServerConnection::Then ServerConnection::ListenDuringStream() {
  const Channel::Result result = channel_->Read(in_);
  if (result == Channel::kClosed || result == Channel::kFailed) return Close();
  if (result == Channel::kBlocked) watch_->AwaitInput();
  if (writer_.upgraded()) {
    const std::size_t max_frame_bytes = service_.limits().max_websocket_frame_bytes;
    if (!websocket::AnswerFrames(in_, max_frame_bytes, channel_->output())) return FinishResponse();
  } else if (in_.size() > kMaxEarlyBytes) {
    writer_.DisableKeepAlive();
    in_.clear();
  }
  return kGoOn;
}

ServerConnection::Then ServerConnection::ReadStream() {
  called_user_code_ = true;
  std::string& out = channel_->output();  // Empty, since output is flushed before any other step.
  out.reserve(kUsualPieceBytes);
  stream_->Read(ctx_, out);
  writer_.FramePiece(0, out);
  // So that the end goes out with the last piece.
  const bool complete = stream_->state() == StreamReader::State::kComplete;
  return complete ? EndStream(websocket::CloseCode::kNormal) : kGoOn;
}

ServerConnection::Then ServerConnection::EndStream(websocket::CloseCode code) {
  writer_.AppendEnd(code, channel_->output());
  return FinishResponse();
}

// Hangs up without the mark that ends a body.
ServerConnection::Then ServerConnection::BreakStream() {
  if (writer_.ends_at_close()) {
    channel_->ResetOnClose();
    return Close();
  }
  writer_.DisableKeepAlive();
  return FinishResponse();
}

ServerConnection::Then ServerConnection::ServeTunnel() {
  using Flow = TunnelPump::State;
  stream_->ForgetWakes();
  const absl::StatusOr<Flow> turn =
      service_.draining() ? Flow::kBroken : pump_->Turn(service_.context());
  if (!turn.ok()) service_.Log(LogLevel::kError, "a tunnel was cut short", peer_, turn.status());
  const Flow state = turn.value_or(Flow::kBroken);
  if (state == Flow::kWaiting) return kPause;
  if (state == Flow::kMoving) return Yield();
  if (state == Flow::kBroken) channel_->ResetOnClose();
  return Close();
}

ServerConnection::Then ServerConnection::HangUp() {
  channel_->FinishOutput();
  Enter(Phase::kDrain, lingers_ ? service_.limits().read_timeout : absl::ZeroDuration());
  return kGoOn;
}

// Closing a socket with unread input resets it, and the client may then lose the response. So
// input is discarded until the client closes.
ServerConnection::Then ServerConnection::Drain() {
  const Channel::Result result = channel_->Read(in_);
  in_.clear();
  if (service_.draining() || Overdue()) return Close();
  if (result == Channel::kDone) return kGoOn;
  return result == Channel::kBlocked ? AwaitInput() : Close();
}

ServerConnection::Then ServerConnection::Close() {
  phase_ = Phase::kClosed;
  pump_.reset();
  stream_.reset();
  reader_.reset();
  watch_.reset();
  channel_.reset();
  service_.Remove(*this);
  return kPause;
}

Channel::Result ServerConnection::Receive() {
  if (watch_->awaiting_input() && !channel_->has_buffered_input()) return Channel::kBlocked;
  return channel_->Read(in_);
}

void ServerConnection::Enter(Phase phase, absl::Duration timeout, absl::Duration when_draining) {
  phase_ = phase;
  deadline_ = After(timeout);
  draining_deadline_ = After(when_draining);
}

// For a handshake or a request that has not begun.
bool ServerConnection::WaitedInVain() {
  if (service_.draining()) deadline_ = std::min(deadline_, draining_deadline_);
  return service_.stopping() || Overdue();
}

bool ServerConnection::Overdue() const { return std::chrono::steady_clock::now() >= deadline_; }

ServerConnection::Then ServerConnection::AwaitInput() {
  channel_->Shrink();
  if (in_.empty()) Release(in_);
  watch_->AwaitInput();
  watch_->AwaitTime(deadline_);
  return kPause;
}

ServerConnection::Then ServerConnection::Yield() {
  pool_->Schedule(*this);
  return kPause;
}

}  // namespace keelson::http
