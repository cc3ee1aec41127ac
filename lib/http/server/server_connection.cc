// SPDX-License-Identifier: Apache-2.0
#include "http/server/server_connection.h"

#include <exception>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/strings.h"
#include "keelson/http/guarded.h"
#include "keelson/http/sized_stream.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

// After this many steps, other connections get a turn.
constexpr int kStepsPerRun = 64;
// How much of a next request is kept while a stream is still being sent.
constexpr std::size_t kMaxEarlyBytes = 64 << 10;
// Room for a watch event and its framing, so that it is not copied to a larger buffer.
constexpr std::size_t kUsualPieceBytes = 16 << 10;

Context::TimePoint After(absl::Duration timeout) {
  return Context().WithTimeout(timeout).deadline();
}

}  // namespace

ServerConnection::ServerConnection(Service& service, Descriptor socket, std::string peer, Room room)
    : service_(service),
      pool_(service.pool()),
      peer_(std::move(peer)),
      room_(room),
      channel_(std::in_place, std::move(socket)) {}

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
      deadline_ = After(service_.limits().idle_timeout);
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
  if (status.ok() && tls != nullptr) status = channel_->StartTls(*tls->Current());
  if (!status.ok()) {
    Log(LogLevel::kError, "cannot serve a connection", status);
    return Close();
  }
  watch_ = *std::move(watch);
  Enter(tls != nullptr ? Phase::kHandshake : Phase::kRequest, service_.limits().read_timeout);
  return kGoOn;
}

ServerConnection::Then ServerConnection::Handshake() {
  if (service_.draining() || Overdue()) return Close();
  const Channel::Result result = channel_->Handshake();
  if (result == Channel::kBlocked) return channel_->has_output() ? kGoOn : AwaitInput();
  if (result == Channel::kDone) {
    peer_certificate_ = channel_->peer_certificate();
    Enter(Phase::kRequest, service_.limits().read_timeout);
    return kGoOn;
  }
  if (channel_->FallBackToPlain()) return Refuse({400, "this port speaks HTTPS, not plain HTTP"});
  if (absl::IsFailedPrecondition(channel_->error())) {
    Log(LogLevel::kInfo, "a TLS handshake failed", channel_->error());
  }
  return Close();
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
  if (reader_.has_value() && Overdue()) {
    return Refuse({408, Cat("the request did not arrive within ",
                            absl::FormatDuration(service_.limits().read_timeout))});
  }
  const Channel::Result result = Receive();
  if (result == Channel::kDone) return kGoOn;
  if (result != Channel::kBlocked) return Close();
  return !reader_.has_value() && (service_.draining() || Overdue()) ? HangUp() : AwaitInput();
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
  request.peer_certificate = peer_certificate_;
  request.crowded = room_ == Room::kCrowded;
  if (request.crowded) writer_.DisableKeepAlive();
  return request;
}

ServerConnection::Then ServerConnection::Answer() {
  called_user_code_ = true;
  Request request = TakeRequest();
  std::atomic<std::size_t>& in_flight = service_.requests_in_flight();
  const std::size_t limit = service_.limits().max_requests_in_flight;
  for (std::size_t count = in_flight; count < limit;) {
    if (!in_flight.compare_exchange_weak(count, count + 1)) continue;
    absl::Cleanup leave = [&in_flight] { --in_flight; };
    Response response = CallHandler(std::move(request));
    std::move(leave).Invoke();
    return Respond(std::move(response));
  }
  return Respond(MakeRefusal(std::move(request), {429, Cat("the server has reached its limit of ",
                                                           limit, " requests in flight")}));
}

Response ServerConnection::CallHandler(Request request) {
  // A write waits for its commit, which the writes queued behind it should get to share.
  if (request.method != "GET") pool_->ExpectSlow(*this);
  Request line{.method = request.method, .target = request.target};
  auto response = GuardedHandle(service_.handler(), service_.context(), std::move(request));
  if (!response.ok()) {
    Log(LogLevel::kError, "a request failed", response.status());
    return MakeRefusal(std::move(line), {500, "the request failed inside the server"});
  }
  if (response->websocket.has_value() && !writer_.can_upgrade()) {
    return MakeRefusal(std::move(line), {400, "the request is not a WebSocket 13 handshake"});
  }
  if (IsTunnel(*response) && !writer_.can_tunnel()) {
    return MakeRefusal(std::move(line), {400, "the request is not an HTTP/1.1 upgrade"});
  }
  return *std::move(response);
}

Response ServerConnection::MakeRefusal(Request request, const Refusal& refusal) {
  Release(request.body);
  request.peer_address = peer_;
  Response response = GuardedRefuse(service_.handler(), request, refusal.status, refusal.why);
  if (refusal.status == 429 && !response.headers.Has("Retry-After")) {
    response.headers.Add("Retry-After", "1");
  }
  return response;
}

// The rest of the request is unread, so the connection cannot serve another.
ServerConnection::Then ServerConnection::Refuse(const Refusal& refusal) {
  Request request = TakeRequest();
  writer_.DisableKeepAlive();
  Release(in_);
  return Respond(MakeRefusal(std::move(request), refusal));
}

ServerConnection::Then ServerConnection::Respond(Response response) {
  if (service_.draining()) writer_.DisableKeepAlive();
  if (!writer_.Start(response, channel_->output())) return FinishResponse();
  phase_ = Phase::kStream;
  stream_ = std::move(response.stream);
  stream_waits_ = false;
  const absl::Status started = GuardedStart(*stream_, [weak = weak_from_this()] {
    const auto self = std::static_pointer_cast<ServerConnection>(weak.lock());
    if (self != nullptr && !self->woken_.exchange(true)) self->pool_->Schedule(*self);
  });
  if (!started.ok()) return BreakStream(started);
  if (writer_.tunnels()) {
    phase_ = Phase::kTunnel;
    pump_ = std::make_unique<TunnelPump>(static_cast<Tunnel&>(*stream_), *channel_, *watch_,
                                         std::exchange(in_, {}), service_.limits().write_timeout);
  }
  return kGoOn;
}

ServerConnection::Then ServerConnection::FinishResponse() {
  stream_.reset();
  Enter(writer_.keep_alive() ? Phase::kRequest : Phase::kHangUp, service_.limits().idle_timeout);
  // The next request cannot have come yet, as a rule, so this saves a read.
  watch_->AwaitInput();
  return kGoOn;
}

ServerConnection::Then ServerConnection::ServeStream() {
  if (stream_waits_ && service_.stopping()) {
    const bool unfinished = dynamic_cast<SizedStream*>(stream_.get()) != nullptr;
    return unfinished ? BreakStream(absl::OkStatus()) : EndStream(websocket::CloseCode::kGoingAway);
  }
  // While there is more to send, a client that has left shows itself by a failed write.
  const bool listens = stream_waits_ || writer_.upgraded();
  if (listens && !service_.stopping() && !watch_->awaiting_input()) return ListenDuringStream();
  if (stream_waits_ && !woken_ && !Overdue()) return AwaitInput();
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
  // An exchange, so that the stream sees what was done before any wake that this swallows.
  woken_.exchange(false);
  std::string& out = channel_->output();  // Empty, since output is flushed before any other step.
  out.reserve(kUsualPieceBytes);
  const auto next = GuardedRead(*stream_, service_.context(), out);
  if (!next.ok()) return BreakStream(next.status());
  writer_.FramePiece(0, out);
  stream_waits_ = next->step == Stream::Next::kWait;
  if (stream_waits_) {
    deadline_ = After(next->timeout);
    return kGoOn;
  }
  if (next->step == Stream::Next::kEnd) return EndStream(websocket::CloseCode::kNormal);
  const bool goes_on = next->step == Stream::Next::kMore && !service_.stopping();
  return goes_on ? kGoOn : BreakStream(absl::OkStatus());
}

ServerConnection::Then ServerConnection::EndStream(websocket::CloseCode code) {
  writer_.AppendEnd(code, channel_->output());
  return FinishResponse();
}

// Hangs up without the mark that ends a body.
ServerConnection::Then ServerConnection::BreakStream(const absl::Status& cause) {
  if (!cause.ok()) Log(LogLevel::kError, "a response was cut short", cause);
  if (writer_.ends_at_close()) {
    channel_->ResetOnClose();
    return Close();
  }
  writer_.DisableKeepAlive();
  return FinishResponse();
}

ServerConnection::Then ServerConnection::ServeTunnel() {
  using Flow = TunnelPump::State;
  woken_.exchange(false);
  const absl::StatusOr<Flow> turn =
      service_.stopping() ? Flow::kBroken : pump_->Turn(service_.context());
  if (!turn.ok()) Log(LogLevel::kError, "a tunnel was cut short", turn.status());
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

void ServerConnection::Enter(Phase phase, absl::Duration timeout) {
  phase_ = phase;
  deadline_ = After(timeout);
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

void ServerConnection::Log(LogLevel level, std::string_view message,
                           const absl::Status& cause) const {
  service_.logger().Log(level, message, {{"peer", peer_}, {"cause", ToStd(cause.message())}});
}

}  // namespace keelson::http
