// SPDX-License-Identifier: Apache-2.0
#include "http/http2/exchange.h"

#include <utility>

#include "http/server/dispatch.h"
#include "http/server/response_writer.h"
#include "keelson/http/syntax.h"

namespace keelson::http {

void Http2Outbox::Post(Http2Piece piece) {
  constexpr std::size_t kLargeReplyBytes = 256 << 10;
  if (piece.head && piece.bytes.size() > kLargeReplyBytes) piece.backlog = piece.bytes.size();
  backlog_ += piece.backlog;
  std::unique_lock lock(mutex_);
  pieces_.push_back(std::move(piece));
  if (pieces_.size() > 1) return;
  lock.unlock();
  if (const std::shared_ptr<Task> connection = connection_.lock()) pool_->Schedule(*connection);
}

std::vector<Http2Piece> Http2Outbox::TakeAll() {
  const std::lock_guard lock(mutex_);
  return std::exchange(pieces_, {});
}

bool Http2Outbox::Relieve(std::size_t backlog) {
  if (backlog == 0) return false;
  const std::size_t before = backlog_.fetch_sub(backlog);
  return before > kMaxBacklog && before - backlog <= kMaxBacklog;
}

Http2Exchange::Http2Exchange(Service& service, std::shared_ptr<Http2Outbox> outbox, StreamId id,
                             Arrival arrival)
    : Task(/*slow=*/outbox->reads_are_slow),
      service_(service),
      outbox_(std::move(outbox)),
      id_(id),
      ctx_(service.context().WithStop(cancelled_.get_token())),
      arrival_(std::move(arrival)) {}

void Http2Exchange::AskForMore() {
  wanted_ = true;
  Nudge();
}

void Http2Exchange::Cancel() {
  cancelled_.request_stop();
  Nudge();
}

void Http2Exchange::Run() noexcept {
  if (!arrival_ && !reader_) return;
  try {
    if (cancelled_.stop_requested()) return Post({.ending = Http2Piece::Ending::kBroken});
    if (reader_) return Continue();
    if (arrival_->refusal || !outbox_->backlogged() || service_.stopping()) Answer();
  } catch (...) {  // Memory ran out.
    Post({.ending = Http2Piece::Ending::kBroken});
  }
}

void Http2Exchange::Answer() {
  auto& [request, refusal, charge] = *arrival_;
  charge.reset();
  const bool head_only = request.method == "HEAD";
  const bool reads = request.method == "GET";
  const Context::TimePoint start = Context::Now();
  std::string peer = request.peer_address;
  Response response = refusal ? DispatchRefusal(service_, std::move(request), *refusal)
                              : Dispatch(service_, *this, ctx_, std::move(request));
  arrival_.reset();
  if (reads) outbox_->reads_are_slow = Context::Now() - start > kSlowRun;

  Http2Piece piece{.head = {{response.status, std::move(response.headers)}},
                   .ending = Http2Piece::Ending::kComplete};
  if (StatusAllowsBody(response.status)) piece.head->body_size = KnownBodySize(response);
  if (StatusAllowsBody(response.status) && !head_only) {
    piece.bytes = std::move(response.body);
    if (response.stream != nullptr) {
      reader_.emplace(service_, *this, std::move(peer), std::move(response.stream));
      piece.ending = Http2Piece::Ending::kOpen;
    }
  }
  response.stream.reset();
  Post(std::move(piece));
}

void Http2Exchange::Continue() {
  using Flow = StreamReader::State;
  if (!wanted_) return;
  Http2Piece piece;
  if (reader_->state() == Flow::kDue) reader_->Read(ctx_, piece.bytes);
  const Flow state = reader_->state();
  if (state != Flow::kDue && state != Flow::kWaiting) {
    piece.ending =
        state == Flow::kBroken ? Http2Piece::Ending::kBroken : Http2Piece::Ending::kComplete;
  } else if (piece.bytes.empty()) {
    if (state == Flow::kDue) return Nudge();
    if (timer_ == nullptr) timer_ = service_.reactor().AddTimer(weak_from_this());
    return timer_->AwaitTime(reader_->deadline());
  }
  wanted_ = false;
  Post(std::move(piece));
}

void Http2Exchange::Post(Http2Piece piece) {
  if (piece.ending != Http2Piece::Ending::kOpen) {
    arrival_.reset();
    reader_.reset();
    timer_.reset();
  }
  piece.id = id_;
  outbox_->Post(std::move(piece));
}

}  // namespace keelson::http
