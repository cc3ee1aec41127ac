// SPDX-License-Identifier: Apache-2.0
#include "http/client/in_process_tunnel.h"

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/duplex.h"
#include "keelson/http/guarded.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {
namespace {

// Counts the reasons to call a tunnel again, for a reader and writers that wait at the same time.
class TunnelWakes {
 public:
  std::uint64_t count() {
    const std::lock_guard lock(mutex_);
    return count_;
  }

  void Raise() {
    const std::lock_guard lock(mutex_);
    ++count_;
    changed_.notify_all();
  }

  void AwaitMoreThan(const Context& ctx, std::uint64_t seen) {
    std::unique_lock lock(mutex_);
    ctx.Wait(lock, changed_, [&] { return count_ != seen; }).IgnoreError();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::uint64_t count_ = 0;
};

// As with a Listener, progress in one direction gives the other a turn.
class TunnelDuplex final : public Duplex {
 public:
  TunnelDuplex(std::shared_ptr<Handler> handler, std::unique_ptr<Stream> tunnel, std::string first)
      : handler_(std::move(handler)), tunnel_(std::move(tunnel)), piece_(std::move(first)) {
    const absl::Status started = GuardedStart(*tunnel_, [wakes = wakes_] { wakes->Raise(); });
    if (!started.ok()) Break(ToStd(started.message()));
  }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    while (true) {
      KEELSON_RETURN_IF_ERROR(ctx.status());
      const std::uint64_t seen = wakes_->count();
      std::unique_lock lock(calls_);
      const bool reads = piece_.empty() && !ended_ && broken_.ok();
      const Stream::Next next = reads ? ReadPiece(ctx) : Stream::Next{Stream::Next::kMore};
      if (!piece_.empty()) {
        out += std::exchange(piece_, {});
        wakes_->Raise();
        return true;
      }
      KEELSON_RETURN_IF_ERROR(broken_);
      if (ended_) return false;
      lock.unlock();
      if (next.step == Stream::Next::kWait) {
        wakes_->AwaitMoreThan(ctx.WithTimeout(next.timeout), seen);
      }
    }
  }

  void Queue(std::string_view bytes) override {
    const std::lock_guard lock(calls_);
    queued_ += bytes;
  }

  absl::Status Flush(const Context& ctx) override {
    while (true) {
      const std::uint64_t seen = wakes_->count();
      KEELSON_ASSIGN_OR_RETURN(const bool done, WriteQueued());
      if (done) return absl::OkStatus();
      wakes_->AwaitMoreThan(ctx, seen);
      KEELSON_RETURN_IF_ERROR(ctx.status());
    }
  }

 private:
  Stream::Next ReadPiece(const Context& ctx) {
    const absl::StatusOr<Stream::Next> next = GuardedRead(*tunnel_, ctx, piece_);
    if (!next.ok()) {
      Break(ToStd(next.status().message()));
      return {Stream::Next::kAbort};
    }
    if (next->step == Stream::Next::kAbort) Break("the server gave up on it");
    ended_ = next->step == Stream::Next::kEnd;
    return *next;
  }

  // False if the tunnel is busy.
  absl::StatusOr<bool> WriteQueued() {
    const std::lock_guard lock(calls_);
    if (queued_.empty() && intake_ == Tunnel::Intake::kReady) return true;
    if (broken_.ok() && intake_ != Tunnel::Intake::kClosed) {
      const std::size_t size = queued_.size();
      const auto intake = GuardedWrite(static_cast<Tunnel&>(*tunnel_), queued_, /*last=*/false);
      if (!intake.ok()) Break(ToStd(intake.status().message()));
      intake_ = intake.value_or(Tunnel::Intake::kClosed);
      if (intake_ != Tunnel::Intake::kBusy || queued_.size() < size) wakes_->Raise();
    }
    KEELSON_RETURN_IF_ERROR(broken_);
    if (intake_ == Tunnel::Intake::kClosed) {
      return absl::UnavailableError("the server takes no more");
    }
    if (intake_ == Tunnel::Intake::kReady) queued_.clear();
    return intake_ == Tunnel::Intake::kReady;
  }

  void Break(std::string_view why) {
    broken_ = absl::UnavailableError(Cat("the connection broke: ", why));
    wakes_->Raise();
  }

  const std::shared_ptr<Handler> handler_;  // The tunnel may refer to it.
  const std::shared_ptr<TunnelWakes> wakes_ = std::make_shared<TunnelWakes>();

  std::mutex calls_;  // A tunnel gets one call at a time.
  const std::unique_ptr<Stream> tunnel_;
  std::string piece_;
  std::string queued_;
  Tunnel::Intake intake_ = Tunnel::Intake::kReady;
  bool ended_ = false;
  absl::Status broken_;
};

class TunnelReply final : public Reply {
 public:
  TunnelReply(Headers headers, std::unique_ptr<Duplex> duplex)
      : headers_(std::move(headers)), duplex_(std::move(duplex)) {}

  int status() const override { return 101; }
  const Headers& headers() const override { return headers_; }
  absl::StatusOr<bool> Read(const Context& /*ctx*/, std::string& /*out*/) override { return false; }
  std::unique_ptr<Duplex> TakeDuplex() override { return std::move(duplex_); }

 private:
  const Headers headers_;
  std::unique_ptr<Duplex> duplex_;
};

}  // namespace

std::unique_ptr<Reply> MakeTunnelReply(std::shared_ptr<Handler> handler, Response response) {
  response.headers.Set("Connection", "Upgrade");
  return std::make_unique<TunnelReply>(
      std::move(response.headers),
      std::make_unique<TunnelDuplex>(std::move(handler), std::move(response.stream),
                                     std::move(response.body)));
}

}  // namespace keelson::http
