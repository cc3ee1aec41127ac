// SPDX-License-Identifier: Apache-2.0
#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "http/client/in_process_tunnel.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/guarded.h"
#include "keelson/http/syntax.h"
#include "keelson/http/transport.h"

namespace keelson::http {
namespace {

// Shared with the stream's wake function, which may outlive the reply.
class WakeFlag {
 public:
  void Raise() {
    const std::lock_guard lock(mutex_);
    raised_ = true;
    changed_.notify_one();
  }

  // Waits until the flag is raised or `ctx` ends, and lowers it.
  void Take(const Context& ctx) {
    std::unique_lock lock(mutex_);
    ctx.Wait(lock, changed_, [this] { return raised_; }).IgnoreError();
    raised_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool raised_ = false;
};

class InProcessReply final : public Reply {
 public:
  InProcessReply(std::shared_ptr<Handler> handler, Response response)
      : handler_(std::move(handler)), response_(std::move(response)) {
    if (response_.stream == nullptr) return;
    woken_ = std::make_shared<WakeFlag>();
    const absl::Status started =
        GuardedStart(*response_.stream, [woken = woken_] { woken->Raise(); });
    if (!started.ok()) Break(ToStd(started.message()));
  }

  int status() const override { return response_.status; }
  const Headers& headers() const override { return response_.headers; }

  absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
    std::string& piece = response_.body;
    KEELSON_RETURN_IF_ERROR(ctx.status());
    while (piece.empty() && response_.stream != nullptr) {
      if (wait_.has_value()) woken_->Take(ctx.WithTimeout(Remaining()));
      KEELSON_RETURN_IF_ERROR(ctx.status());
      ReadPiece(ctx);
    }
    if (piece.empty()) {
      KEELSON_RETURN_IF_ERROR(broken_);
      return false;
    }
    if (out.empty()) {
      out.swap(piece);
    } else {
      out += piece;
      piece.clear();
    }
    return true;
  }

 private:
  absl::Duration Remaining() const { return absl::FromChrono(*wait_ - Context::Now()); }

  void ReadPiece(const Context& ctx) {
    wait_.reset();
    const auto next = GuardedRead(*response_.stream, ctx, response_.body);
    if (!next.ok()) {
      Break(ToStd(next.status().message()));
    } else if (next->step == Stream::Next::kAbort) {
      Break("the server gave up on it");
    } else if (next->step == Stream::Next::kEnd) {
      response_.stream.reset();
    } else if (next->step == Stream::Next::kWait) {
      wait_ = Context().WithTimeout(next->timeout).deadline();
    }
  }

  void Break(std::string_view why) {
    broken_ = absl::UnavailableError(Cat("the response was cut short: ", why));
    response_.stream.reset();
  }

  std::shared_ptr<Handler> handler_;  // The stream may refer to it.
  Response response_;
  std::shared_ptr<WakeFlag> woken_;
  std::optional<Context::TimePoint> wait_;  // Until when the stream waits for a wake.
  absl::Status broken_;
};

class HandlerTransport final : public Transport {
 public:
  explicit HandlerTransport(std::shared_ptr<Handler> handler) : handler_(std::move(handler)) {}

  absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, Request request) override {
    KEELSON_RETURN_IF_ERROR(CheckRequest(request));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const Request line{.method = request.method, .target = request.target};
    const bool may_switch = AsksToUpgrade(request);
    absl::StatusOr<Response> response = GuardedHandle(*handler_, ctx, std::move(request));
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (!response.ok()) {
      response = GuardedRefuse(*handler_, line, 500, ToStd(response.status().message()));
    } else if (IsTunnel(*response)) {
      if (may_switch) return MakeTunnelReply(handler_, *std::move(response));
      response = GuardedRefuse(*handler_, line, 400, "the request is not an HTTP/1.1 upgrade");
    }
    if (line.method == "HEAD" || !(StatusAllowsBody(response->status) || response->websocket)) {
      response->body.clear();
      response->stream.reset();
    }
    return std::make_unique<InProcessReply>(handler_, *std::move(response));
  }

 private:
  std::shared_ptr<Handler> handler_;
};

}  // namespace

std::shared_ptr<Transport> MakeInProcessTransport(std::shared_ptr<Handler> handler) {
  return std::make_shared<HandlerTransport>(std::move(handler));
}

}  // namespace keelson::http
