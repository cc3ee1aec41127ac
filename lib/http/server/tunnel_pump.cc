// SPDX-License-Identifier: Apache-2.0
#include "http/server/tunnel_pump.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/http/guarded.h"

namespace keelson::http {
namespace {

constexpr absl::Duration kUnreadClientCheckInterval = absl::Seconds(2);

}  // namespace

TunnelPump::TunnelPump(Tunnel& tunnel, Channel& client, Reactor::Watch& watch, std::string early,
                       absl::Duration write_timeout)
    : tunnel_(tunnel),
      client_(client),
      watch_(watch),
      write_timeout_(write_timeout),
      in_(std::move(early)) {}

absl::StatusOr<TunnelPump::State> TunnelPump::Turn(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(const State inward, MoveInward());
  if (inward == State::kBroken) return inward;
  KEELSON_ASSIGN_OR_RETURN(const State outward, MoveOutward(ctx));
  if (outward == State::kBroken) return outward;
  if (inward_done_ && outward_done_) return State::kDone;
  if (inward == State::kMoving || outward == State::kMoving) return State::kMoving;

  client_.Shrink();
  if (in_.empty()) Release(in_);
  const bool reads_client = !inward_done_ && intake_ == Tunnel::Intake::kReady;
  return reads_client ? State::kWaiting : WatchUnreadClient();
}

absl::StatusOr<TunnelPump::State> TunnelPump::MoveInward() {
  if (inward_done_) return State::kWaiting;
  if (in_.empty() && intake_ == Tunnel::Intake::kReady) {
    const Channel::Result result = client_.Read(in_);
    if (result == Channel::kFailed) return State::kBroken;
    if (result == Channel::kBlocked) {
      watch_.AwaitInput();
      return State::kWaiting;
    }
    client_ended_ = result == Channel::kClosed;
  }
  KEELSON_ASSIGN_OR_RETURN(intake_, GuardedWrite(tunnel_, in_, client_ended_));
  if (intake_ == Tunnel::Intake::kBusy) return State::kWaiting;
  in_.clear();
  inward_done_ = client_ended_ || intake_ == Tunnel::Intake::kClosed;
  return State::kMoving;
}

absl::StatusOr<TunnelPump::State> TunnelPump::MoveOutward(const Context& ctx) {
  if (outward_done_) return State::kWaiting;
  if (client_.has_output() || step_ == Stream::Next::kEnd) return Send();
  if (step_ == Stream::Next::kAbort) return State::kBroken;
  KEELSON_ASSIGN_OR_RETURN(const Stream::Next next, GuardedRead(tunnel_, ctx, client_.output()));
  step_ = next.step;
  if (client_.has_output()) return Send();
  if (step_ != Stream::Next::kWait) return State::kMoving;
  watch_.AwaitTime(Context().WithTimeout(next.timeout).deadline());
  return State::kWaiting;
}

TunnelPump::State TunnelPump::Send() {
  const std::uint64_t sent_before = client_.bytes_sent();
  const bool last = step_ == Stream::Next::kEnd;
  const Channel::Result result = last ? client_.FlushAndHalfClose() : client_.Flush();
  if (result == Channel::kDone) {
    write_wait_.reset();
    outward_done_ = last;
    return State::kMoving;
  }
  if (!write_wait_.has_value() || client_.bytes_sent() != sent_before) {
    write_wait_ = Context().WithTimeout(write_timeout_);
  }
  if (result != Channel::kBlocked || write_wait_->done()) return State::kBroken;
  watch_.AwaitOutput();
  watch_.AwaitTime(write_wait_->deadline());
  return State::kWaiting;
}

// Such a socket stays readable, so no event would tell that the client has gone.
TunnelPump::State TunnelPump::WatchUnreadClient() {
  if (!PendingError(client_.socket()).ok()) return State::kBroken;
  watch_.AwaitTime(Context().WithTimeout(kUnreadClientCheckInterval).deadline());
  return State::kWaiting;
}

}  // namespace keelson::http
