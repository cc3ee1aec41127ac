// SPDX-License-Identifier: Apache-2.0
#include "http/http2/server.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/strings.h"
#include "http/http2/exchange.h"
#include "http/http2/incoming_request.h"
#include "http/server/response_writer.h"
#include "http/tls/client_identity.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

using Ending = Http2Piece::Ending;
constexpr Context::TimePoint kNever = Context::TimePoint::max();

// After this many, other connections get a turn.
constexpr int kReadsPerRun = 8;
// So many requests may be arriving on one connection before even the small ones are charged.
constexpr std::size_t kFreeArrivals = 16;
// How long a client gets to answer the notice of a close, and then to close.
constexpr absl::Duration kPartingPatience = absl::Seconds(1);

std::uint32_t AsSetting(std::size_t value) { return std::min<std::size_t>(value, INT32_MAX); }

// It moves frames and runs no code of the handler's, so no request holds up another.
class Http2Server final : public Task, private Http2Session::Events {
 public:
  Http2Server(Service& service, std::unique_ptr<Channel> channel, std::string peer)
      : service_(service),
        limits_(service.limits()),
        peer_(std::move(peer)),
        channel_(std::move(channel)),
        session_(Http2Session::Side::kServer, *this, limits_.max_header_bytes,
                 {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, AsSetting(limits_.max_streams)},
                  {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, 1 << 20}}) {}

  void Run() noexcept override {
    if (phase_ == Phase::kGone) return;
    try {
      if (outbox_ == nullptr) Open();
      for (Http2Piece& piece : outbox_->TakeAll()) Deliver(std::move(piece));
      if (phase_ == Phase::kHungUp) AwaitClose();
      if (phase_ < Phase::kHungUp && !Serve().ok()) Close();
    } catch (...) {  // Memory ran out.
      Close();
    }
    if (phase_ != Phase::kClosed || exchanges_ > 0) return;
    phase_ = Phase::kGone;
    service_.Remove(*this);
  }

 private:
  enum class Phase {
    kServing,
    kNoticeGiven,  // The client has been told to start no more, and some may be on their way.
    kFinishing,    // It has been told which requests will be answered.
    kHungUp,
    kClosed,  // Exchanges may still be running.
    kGone,
  };
  struct Lane {
    std::optional<IncomingRequest> incoming;
    std::shared_ptr<Http2Exchange> exchange;  // Until its last piece.
    bool answered = false;
    Http2Piece piece;
    std::size_t sent = 0;                  // Of the piece.
    Context::TimePoint deadline = kNever;  // For the client to send, or to take some of the piece.
  };

  void Open() {
    outbox_ = std::make_shared<Http2Outbox>(weak_from_this(), service_.pool());
    auto watch = service_.reactor().Add(channel_->socket(), weak_from_this());
    if (watch.ok()) {
      watch_ = *std::move(watch);
      return;
    }
    service_.Log(LogLevel::kError, "cannot serve a connection", peer_, watch.status());
    Close();
  }

  absl::Status Serve() {
    KEELSON_RETURN_IF_ERROR(ReceiveSome());
    const Context::TimePoint now = Context::Now();
    if (now >= next_lane_deadline_) ExpireLanes(now);
    if (!lanes_.empty() && !heartbeat_.Check(session_)) return absl::UnavailableError("silent");
    WindDown(now);
    KEELSON_RETURN_IF_ERROR(SendAll(now));
    if (service_.stopping()) return FinishAtOnce();
    if (session_.finished() && !channel_->has_output()) {
      HangUp();
      return absl::OkStatus();
    }
    if (lanes_.empty()) channel_->Shrink();
    watch_->AwaitTime(std::min({next_lane_deadline_, write_deadline_, PhaseDeadline(),
                                lanes_.empty() ? kNever : heartbeat_.deadline()}));
    return absl::OkStatus();
  }

  absl::Status ReceiveSome() {
    if (watch_->awaiting_input() && !channel_->has_buffered_input()) return absl::OkStatus();
    for (int reads = 0; reads < kReadsPerRun; ++reads) {
      KEELSON_ASSIGN_OR_RETURN(const bool came, session_.Receive(*channel_));
      if (came) heartbeat_.Heard();
      // If more has come meanwhile, the reactor says so, which spares a read in vain.
      if (!came || !channel_->has_buffered_input()) {
        watch_->AwaitInput();
        return absl::OkStatus();
      }
    }
    service_.pool()->Schedule(*this);
    return absl::OkStatus();
  }

  absl::Status SendAll(Context::TimePoint now) {
    const std::uint64_t sent_before = channel_->bytes_sent();
    KEELSON_RETURN_IF_ERROR(session_.Send(*channel_));
    if (!channel_->has_output()) {
      write_deadline_ = kNever;
      return absl::OkStatus();
    }
    if (write_deadline_ == kNever || channel_->bytes_sent() != sent_before) {
      write_deadline_ = After(limits_.write_timeout);
    }
    if (now >= write_deadline_) return absl::DeadlineExceededError("the client takes nothing");
    watch_->AwaitOutput();
    return absl::OkStatus();
  }

  Context::TimePoint PhaseDeadline() const {
    const bool idle = phase_ == Phase::kServing && lanes_.empty();
    return idle || phase_ == Phase::kNoticeGiven ? deadline_ : kNever;
  }

  // In two steps, so that a request that crosses the first is still answered.
  void WindDown(Context::TimePoint now) {
    if (service_.draining() && !std::exchange(saw_draining_, true)) NudgeExchanges();
    if (service_.stopping() && !std::exchange(saw_stopping_, true)) NudgeExchanges();
    if (phase_ == Phase::kServing && (service_.draining() || now >= PhaseDeadline())) {
      phase_ = Phase::kNoticeGiven;
      deadline_ = After(kPartingPatience);
      nghttp2_submit_shutdown_notice(session_.get());
      nghttp2_submit_ping(session_.get(), NGHTTP2_FLAG_NONE, kNoticePing);
    }
    if (phase_ == Phase::kNoticeGiven && (service_.stopping() || now >= deadline_)) {
      phase_ = Phase::kFinishing;
      nghttp2_submit_goaway(session_.get(), NGHTTP2_FLAG_NONE,
                            nghttp2_session_get_last_proc_stream_id(session_.get()),
                            NGHTTP2_NO_ERROR, nullptr, 0);
    }
  }

  // The handlers' contexts have ended. Their answers go out if the client has room for them.
  absl::Status FinishAtOnce() {
    for (auto& [id, lane] : lanes_) {
      if (lane.exchange != nullptr && lane.sent < lane.piece.bytes.size()) lane.exchange->Cancel();
    }
    if (exchanges_ > 0 && !channel_->has_output()) return absl::OkStatus();
    return absl::CancelledError("the listener has stopped");
  }

  void HangUp() {
    DropLanes();
    channel_->FinishOutput();
    phase_ = Phase::kHungUp;
    deadline_ = After(kPartingPatience);
    AwaitClose();
  }

  // To close while the client still sends, as it does while it reads, would reset the connection
  // and lose what it has yet to read.
  void AwaitClose() {
    std::string dropped;
    const Channel::Result result = channel_->Read(dropped);
    if (result == Channel::kDone && !abusive_) deadline_ = After(kPartingPatience);
    if ((result != Channel::kDone && result != Channel::kBlocked) || service_.stopping() ||
        Context::Now() >= deadline_) {
      return Close();
    }
    watch_->AwaitInput();
    watch_->AwaitTime(deadline_);
  }

  void Close() {
    if (phase_ == Phase::kClosed) return;
    phase_ = Phase::kClosed;
    if (channel_->has_output()) channel_->ResetOnClose();
    DropLanes();
    watch_.reset();
    channel_.reset();
  }

  void DropLanes() {
    for (auto& [id, lane] : lanes_) {
      if (lane.exchange != nullptr) lane.exchange->Cancel();
    }
    lanes_.clear();
  }

  void NudgeExchanges() {
    for (auto& [id, lane] : lanes_) {
      if (lane.exchange != nullptr) lane.exchange->Nudge();
    }
  }

  Lane* Find(StreamId id) {
    const auto found = lanes_.find(id);
    return found != lanes_.end() ? &found->second : nullptr;
  }

  void SetDeadline(Lane& lane, absl::Duration timeout) {
    lane.deadline = After(timeout);
    next_lane_deadline_ = std::min(next_lane_deadline_, lane.deadline);
  }

  void ExpireLanes(Context::TimePoint now) {
    next_lane_deadline_ = kNever;
    for (auto& [id, lane] : lanes_) {
      if (now < lane.deadline) {
        next_lane_deadline_ = std::min(next_lane_deadline_, lane.deadline);
      } else if (lane.incoming) {
        lane.incoming->Refuse(SlowRequestRefusal(limits_));
        StartExchange(id, lane);
      } else {
        lane.deadline = kNever;
        session_.Reset(id, NGHTTP2_CANCEL);
      }
    }
  }

  void StartExchange(StreamId id, Lane& lane) {
    Http2Exchange::Arrival arrival = std::move(*lane.incoming).Take();
    lane.incoming.reset();
    --arriving_;
    lane.deadline = kNever;
    arrival.request.peer_address = peer_;
    arrival.request.peer_certificate = identity_.Of(*channel_, service_.tls());
    lane.exchange = std::make_shared<Http2Exchange>(service_, outbox_, id, std::move(arrival));
    ++exchanges_;
    lane.exchange->Nudge();
  }

  void Deliver(Http2Piece piece) {
    const StreamId id = piece.id;
    if (piece.ending != Ending::kOpen) --exchanges_;
    Lane* const lane = Find(id);
    if (lane == nullptr) return Relieve(piece);
    if (piece.ending != Ending::kOpen) lane->exchange = nullptr;
    const bool has_body = !piece.bytes.empty() || piece.ending != Ending::kComplete;
    if (piece.head) {
      lane->answered = true;
      Headers first{{":status", Cat(piece.head->status)}};
      if (piece.head->body_size) first.Add("content-length", Cat(*piece.head->body_size));
      if (!piece.head->headers.Has("Date")) first.Add("date", CurrentHttpDate());
      session_.SubmitResponse(id, first, piece.head->headers, has_body);
      piece.head.reset();
    } else if (piece.ending == Ending::kBroken && piece.bytes.empty()) {
      session_.Reset(id, NGHTTP2_INTERNAL_ERROR);
    } else {
      session_.Resume(id);
    }
    Relieve(lane->piece);
    lane->piece = std::move(piece);
    lane->sent = 0;
    if (lane->piece.bytes.empty() && lane->piece.ending == Ending::kOpen) {
      lane->exchange->AskForMore();
    } else {
      SetDeadline(*lane, limits_.write_timeout);
    }
  }

  void Relieve(Http2Piece& piece) {
    if (outbox_->Relieve(std::exchange(piece.backlog, 0))) NudgeExchanges();
  }

  Http2Session::Chunk NextChunk(StreamId id, std::size_t most) override {
    Lane* const lane = Find(id);
    if (lane == nullptr) return {};
    Http2Piece& piece = lane->piece;
    const std::string_view bytes = std::string_view(piece.bytes).substr(lane->sent, most);
    lane->sent += bytes.size();
    if (!bytes.empty()) SetDeadline(*lane, limits_.write_timeout);
    return {bytes, lane->sent == piece.bytes.size() && piece.ending == Ending::kComplete};
  }

  void OnFrameSent(const nghttp2_frame& frame) override {
    const StreamId id = frame.hd.stream_id;
    Lane* const lane = Find(id);
    if (lane == nullptr || (frame.hd.type != NGHTTP2_DATA && frame.hd.type != NGHTTP2_HEADERS)) {
      return;
    }
    Http2Piece& piece = lane->piece;
    if ((frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
      // The rest of a request that was refused is not wanted.
      if (nghttp2_session_get_stream_remote_close(session_.get(), id) == 0) {
        session_.Reset(id, NGHTTP2_NO_ERROR);
      }
    } else if (frame.hd.type == NGHTTP2_DATA && lane->sent == piece.bytes.size()) {
      Relieve(piece);
      Release(piece.bytes);
      lane->sent = 0;
      if (piece.ending == Ending::kBroken) return session_.Reset(id, NGHTTP2_INTERNAL_ERROR);
      lane->deadline = kNever;
      if (lane->exchange != nullptr) lane->exchange->AskForMore();
    }
  }

  void OnRequestBegins(StreamId id) override {
    const bool free = arriving_ < kFreeArrivals && !outbox_->backlogged();
    Lane& lane = lanes_[id];
    lane.incoming.emplace(service_, free ? BufferCharge::kUsualFreeBytes : 0);
    ++arriving_;
    SetDeadline(lane, limits_.read_timeout);
  }

  void OnHeader(StreamId id, std::string_view name, std::string_view value) override {
    if (Lane* lane = Find(id); lane && lane->incoming) lane->incoming->AddHeader(name, value);
  }

  void OnData(StreamId id, std::string_view bytes) override {
    Lane* const lane = Find(id);
    if (lane == nullptr || !lane->incoming) return;
    lane->incoming->AddData(bytes);
    if (lane->incoming->refused()) StartExchange(id, *lane);
  }

  void OnFrame(const nghttp2_frame& frame) override {
    const StreamId id = frame.hd.stream_id;
    const std::uint8_t type = frame.hd.type;
    const std::uint8_t flags = frame.hd.flags;
    if (type == NGHTTP2_PING && (flags & NGHTTP2_FLAG_ACK) != 0 && phase_ == Phase::kNoticeGiven &&
        std::ranges::equal(frame.ping.opaque_data, kNoticePing)) {
      deadline_ = {};
    }
    Lane* const lane = Find(id);
    if (lane == nullptr || !lane->incoming || (type != NGHTTP2_HEADERS && type != NGHTTP2_DATA)) {
      return;
    }
    const bool awaits_leave = type == NGHTTP2_HEADERS && lane->incoming->EndHeaders();
    if ((flags & NGHTTP2_FLAG_END_STREAM) != 0 || lane->incoming->refused()) {
      StartExchange(id, *lane);
    } else if (awaits_leave) {
      session_.SubmitContinue(id);
    }
  }

  void OnClosed(StreamId id, std::uint32_t /*error*/) override {
    Lane* const lane = Find(id);
    if (lane == nullptr) return;
    if (!lane->answered) CountReset();
    if (lane->incoming) --arriving_;
    if (lane->exchange != nullptr) lane->exchange->Cancel();
    Relieve(lane->piece);
    lanes_.erase(id);
    if (lanes_.empty() && phase_ == Phase::kServing) deadline_ = After(limits_.idle_timeout);
  }

  // A request that is withdrawn frees its stream at once, so the limit on those does not bound the
  // work that a client can start.
  void CountReset() {
    if (const Context::TimePoint now = Context::Now(); now >= resets_forgotten_at_) {
      resets_ = 0;
      resets_forgotten_at_ = now + std::chrono::seconds(10);
    }
    if (++resets_ <= limits_.max_resets || std::exchange(abusive_, true)) return;
    service_.Log(LogLevel::kWarning, "closing a connection", peer_,
                 absl::ResourceExhaustedError("its client withdraws too many requests"));
    nghttp2_session_terminate_session(session_.get(), NGHTTP2_ENHANCE_YOUR_CALM);
  }

  static constexpr std::uint8_t kNoticePing[8] = {1};

  Service& service_;  // Gone, perhaps, once the phase is.
  const ListenerLimits& limits_;
  const std::string peer_;
  std::unique_ptr<Channel> channel_;
  ClientIdentity identity_;
  std::unique_ptr<Reactor::Watch> watch_;
  Http2Session session_;
  Heartbeat heartbeat_{limits_.ping_interval};
  std::shared_ptr<Http2Outbox> outbox_;

  Phase phase_ = Phase::kServing;
  Context::TimePoint deadline_ = After(limits_.idle_timeout);  // Of what the phase waits for.
  Context::TimePoint write_deadline_ = kNever;
  bool saw_draining_ = false;
  bool saw_stopping_ = false;

  std::unordered_map<StreamId, Lane> lanes_;
  Context::TimePoint next_lane_deadline_ = kNever;  // No lane's is sooner.
  std::size_t arriving_ = 0;
  std::size_t exchanges_ = 0;  // That have yet to post their last piece.

  std::size_t resets_ = 0;
  Context::TimePoint resets_forgotten_at_;
  bool abusive_ = false;
};

}  // namespace

std::shared_ptr<Task> MakeHttp2Server(Service& service, std::unique_ptr<Channel> channel,
                                      std::string peer) {
  return std::make_shared<Http2Server>(service, std::move(channel), std::move(peer));
}

}  // namespace keelson::http
